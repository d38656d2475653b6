package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/foyer/foyer/internal/cli"
)

const root = "../../../"

func TestReferenceIsCurrent(t *testing.T) {
	text, err := os.ReadFile(root + "docs/commands.md")
	if err != nil || string(text) != reference() {
		t.Errorf("docs/commands.md is out of date (%v): run 'go run ./internal/cli/manual'", err)
	}
}

func TestReleaseFiles(t *testing.T) {
	dir := t.TempDir()
	if err := writeRelease(dir); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"foyer.1": ".SH foyer connect", "foyer.bash": "complete ", "foyer.zsh": "#compdef foyer", "foyer.fish": "complete -c foyer", "foyer.ps1": "Register-ArgumentCompleter"} {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(strings.ReplaceAll(string(text), ".SS", ".SH"), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
}

func pages(t *testing.T) map[string]string {
	top, _ := filepath.Glob(root + "*.md")
	docs, _ := filepath.Glob(root + "docs/*.md")
	all := map[string]string{}
	for _, path := range append(top, docs...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[filepath.Clean(path)] = string(text)
	}
	return all
}

// Every command that the docs show, in a block or in a sentence, must exist with
// those flags.
func TestDocsShowRealCommands(t *testing.T) {
	shown := regexp.MustCompile("(?m)(?:`|^\\$ |^ *)foyer ([a-z][^`#|<>)\n]*)")
	fence := regexp.MustCompile("(?s)```(?:sh|console)\n.*?```")
	count := 0
	for path, text := range pages(t) {
		snippets := append(fence.FindAllString(text, -1), regexp.MustCompile("`foyer [^`\n]*`").FindAllString(text, -1)...)
		for _, match := range shown.FindAllStringSubmatch(strings.Join(snippets, "\n"), -1) {
			commands := cli.Commands()
			commands.InitDefaultCompletionCmd()
			cmd, args, err := commands.Find(strings.Fields(match[1]))
			if err == nil {
				cmd.InitDefaultHelpFlag()
				err = cmd.ParseFlags(args)
			}
			if count++; err != nil && !strings.Contains(err.Error(), "needs an argument") {
				t.Errorf("%s: foyer %s: %v", path, match[1], err)
			}
		}
	}
	if count < 50 {
		t.Errorf("found only %d commands", count)
	}
}

func TestDocsLinkToWhatExists(t *testing.T) {
	all := pages(t)
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	for path, text := range all {
		if name := strings.TrimPrefix(path, root); strings.HasPrefix(name, "docs") && !strings.Contains(all[root+"README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(code.ReplaceAllString(text, "x"), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			heading := `(?im)^#+ \W*` + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", `\W+`) + `\W*$`
			if link[2] != "" && !regexp.MustCompile(heading).MatchString(all[target]) {
				t.Errorf("%s: %s has no heading %s", path, target, link[2])
			}
		}
	}
}
