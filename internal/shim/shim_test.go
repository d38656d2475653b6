package shim_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/foyer/foyer/internal/shim"
)

const prefix = `cmd.exe /d /e:on /v:off /s /c "`

func TestIs(t *testing.T) {
	for path, want := range map[string]bool{`C:\npm\codex.cmd`: true, `codex.BAT`: true, `codex.exe`: false, `codex.cmd.exe`: false, `codex`: false} {
		if shim.Is(path) != want {
			t.Errorf("Is(%q) is not %v", path, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	got, err := shim.CommandLine(`C:\Users\A B\codex.cmd`, []string{"", `a="b & c"`, `C:\dir\`, "%PATH%"})
	want := prefix + `"C:\Users\A B\codex.cmd" "" "a=""b & c""" "C:\dir\\" "%%cd:~,%PATH%%cd:~,%""`
	if got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestALineBreakIsRefused(t *testing.T) {
	for _, arg := range []string{"a\nb", "a\r", "\x00"} {
		if line, err := shim.CommandLine("codex.cmd", []string{arg}); err == nil {
			t.Errorf("%q gave %q", arg, line)
		}
	}
}

func TestArgumentsArriveUnchanged(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`"\% &|<>^!()=aé`)
	for range 5000 {
		words := []string{`C:\A B\tool.cmd`}
		for range random.IntN(4) {
			word := make([]rune, random.IntN(8))
			for i := range word {
				word[i] = alphabet[random.IntN(len(alphabet))]
			}
			words = append(words, string(word))
		}
		line, err := shim.CommandLine(words[0], words[1:])
		if err != nil {
			t.Fatal(err)
		}
		inner := line[len(prefix) : len(line)-1]
		for i, part := range strings.Split(inner, `"`) {
			if i%2 == 0 && strings.Trim(part, " ") != "" {
				t.Fatalf("cmd.exe would act on %q in %s", part, line)
			}
		}
		if strings.Contains(strings.ReplaceAll(inner, "%%cd:~,%", ""), "%") {
			t.Fatalf("cmd.exe could expand a variable in %s", line)
		}
		if got := split(strings.ReplaceAll(inner, "%cd:~,%", "")); !slices.Equal(got, words) {
			t.Fatalf("%q arrived as %q", words, got)
		}
	}
}

// split reads a command line by the rules of Microsoft's C runtime.
func split(line string) []string {
	words, quoted := []string{""}, false
	for i := 0; i < len(line); i++ {
		word := &words[len(words)-1]
		slashes := len(line[i:]) - len(strings.TrimLeft(line[i:], `\`))
		switch {
		case slashes > 0 && strings.HasPrefix(line[i+slashes:], `"`):
			*word += strings.Repeat(`\`, slashes/2) + strings.Repeat(`"`, slashes%2)
			i += slashes + slashes%2 - 1
		case quoted && strings.HasPrefix(line[i:], `""`):
			*word += `"`
			i++
		case line[i] == '"':
			quoted = !quoted
		case line[i] == ' ' && !quoted:
			words = append(words, "")
		default:
			*word += line[i : i+1]
		}
	}
	return words
}
