package check

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
)

func TestLongListsAreSampledAndTheReportSaysSo(t *testing.T) {
	var pages atomic.Int64
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/llms.txt":
			fmt.Fprintln(w, "# Shop")
		case r.URL.Path == "/sitemap.xml":
			w.Header().Set("Content-Type", "application/xml")
			fmt.Fprintf(w, "<urlset xmlns=%q>", sitemapNamespace)
			for i := range 30_000 {
				fmt.Fprintf(w, "<url><loc>http://%s/page/%d</loc></url>", r.Host, i)
			}
			fmt.Fprint(w, "</urlset>")
		case strings.HasPrefix(r.URL.Path, "/page/"):
			pages.Add(1)
		default:
			http.NotFound(w, r)
		}
	})
	r := run(t, origin, Options{MaxLinks: 25})
	expect(t, r, Pass)
	if text := r.String(); pages.Load() != 25 || !strings.Contains(text, "cut short: 25 of ") || !strings.Contains(text, "cut short: only the first") {
		t.Errorf("%d pages were tried:\n%s", pages.Load(), text)
	}
}

func TestShortLinksDoNotCopyALongBase(t *testing.T) {
	base := "https://a.example/" + strings.Repeat("x", 100_000) + "/llms.txt"
	doc := parseLLMs(base, []byte("[a](a) [b](/b)"))
	if doc.links[0].URL != "" || doc.links[1].URL != "https://a.example/b" {
		t.Errorf("got %.60v", doc.links)
	}
}

func TestRequestsOverlapUpToTheLimit(t *testing.T) {
	var now, most atomic.Int64
	full := make(chan struct{})
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		n := now.Add(1)
		defer now.Add(-1)
		if n > maxParallel {
			t.Errorf("%d requests at once", n)
		}
		if n == maxParallel && most.Swap(n) == 0 {
			close(full)
		}
		select {
		case <-full:
			http.NotFound(w, r)
		case <-r.Context().Done():
		}
	})
	expect(t, run(t, origin, Options{Deadline: 10 * time.Second}), NotOffered)
}

func TestRemoteTextIsNeverPrintedRaw(t *testing.T) {
	const nasty = "\x1b[2J\u009b\u202e\a"
	origin := serve(t, files(map[string]string{
		"/llms.txt":                "text/plain\n# A" + nasty + "\n> B" + nasty + "\n- [C" + nasty + "](/c\u009b?\u202e)\n- [D]($O/$(reboot);x)",
		"/.well-known/agent.txt":   "text/agent\n" + nasty + "\nMCP-Endpoint: $O/mcp?a=`reboot`",
		"/public/discovery":        "application/json\n" + `{"format":"agenttool\u001b","subject":{"name":"\u001b[1m\nFAIL"},"roads":[{"id":"\u001b","intent":"\u001b","href":"$O/a;b"}]}`,
		"/.well-known/agent-setup": "application/json\n" + `{"v":1,"platform":{"name":"\u001b"},"tools":["\u001b"],"profiles":"$O/p?\u009b","authorization":"$O/m"}`,
		"/m":                       "application/json\n" + `{"resource":"\u001b","authorization_servers":["$O/\u202e"]}`,
	}))
	r := run(t, origin, Options{})
	o, err := Look(t.Context(), origin, &Options{network: loopbackOnly()})
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{r.String(), string(r.JUnit()), o.String(), fmt.Sprint(*o, *o.Connect, *r)} {
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == '\u202e' }) {
			t.Errorf("raw text in %q", text)
		}
	}
	for _, step := range o.Next {
		if strings.ContainsAny(step.Command, ";$`") {
			t.Errorf("a shell would run part of %q", step.Command)
		}
	}
}

func TestJUnitCountsEachKindOfResult(t *testing.T) {
	r := run(t, serve(t, files(map[string]string{"/llms.txt": "text/plain\n<b>no title & no end"})), Options{})
	var doc struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(r.JUnit(), &doc); err != nil {
		t.Fatal(err)
	}
	s := doc.Suite
	if s.Tests != len(s.Cases) || s.Failures != 1 || s.Errors != 0 || s.Skipped != len(Families())-1 || !strings.Contains(s.Cases[0].Failure.Message, "<b>no title &") {
		t.Errorf("%s", r.JUnit())
	}
}
