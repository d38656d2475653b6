//go:build e2e

package e2e

import (
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
)

// quickStart returns the lines of the first shell block under a README heading.
func quickStart(l *laptop, heading string) []string {
	text, err := os.ReadFile("../README.md")
	l.must(err)
	block := regexp.MustCompile("(?s)## " + heading + "\n.*?```sh\n(.*?)\n```").FindSubmatch(text)
	return strings.Split(string(block[1]), "\n")
}

func TestTheOperatorsQuickStart(t *testing.T) {
	l := newLaptop(&rig{t: t})
	l.put("../work/docs/a.md", "# A page\n")
	out := ""
	for _, line := range quickStart(l, "For an operator") {
		if command, background := strings.CutSuffix(line, "&"); background {
			s := l.open("sh", "-c", command)
			s.await("listening", s.output)
		} else {
			out += l.run("sh", "-c", line)
		}
	}
	l.expect(out, " 0 failed")
}

func TestThePersonsQuickStart(t *testing.T) {
	r := newRig(t, "jwt")
	prod, staging := newCustomer(t, "APRICOT", keyA, keyMCP), newCustomer(t, "BANANA", keyB, keyMCP)
	r.serve("tools: [codex]\nprofiles:" + prod.profile("prod", "{env: GATEWAY_KEY}", "", "more") + staging.profile("staging", "{env: OTHER_KEY}", "", "more"))
	l := newLaptop(r)
	here := strings.NewReplacer("agents.acme.example", l.origin, "codex ", strings.Join(turn("codex"), " ")+" ")
	lines := quickStart(l, "For a person")
	s := l.terminal("sh", "-c", here.Replace(lines[0]))
	s.follow()
	io.WriteString(s.in, "\n\n")
	s.finish()
	l.expect(l.run("sh", "-ec", here.Replace(strings.Join(lines[1:], "\n"))), prod.word, staging.word, "ok       gateway", "Disconnected")
}
