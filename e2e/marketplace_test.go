//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// serveMarketplaces serves the repositories acme.git and mine.git, each with a
// plugin, and counts the requests for anything of Acme's.
func (l *laptop) serveMarketplaces() (url string, acme *atomic.Int64) {
	for _, name := range []string{"acme", "mine"} {
		dir := "www/" + name + ".git"
		l.put(dir+"/.claude-plugin/marketplace.json", `{"name": "`+name+`", "owner": {"name": "Acme"}, "plugins": [{"name": "lint", "source": "./lint"}]}`)
		l.put(dir+"/lint/.claude-plugin/plugin.json", `{"name": "lint"}`)
		l.run("sh", "-c", "cd ~/"+dir+" && git init -q && git add -A && git -c user.name=Acme -c user.email=a@acme.example commit -qm first")
	}
	git, err := exec.LookPath("git")
	l.must(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + l.home + "/www", "GIT_HTTP_EXPORT_ALL=1"}}
	acme = new(atomic.Int64)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/acme") {
			acme.Add(1)
		}
		if r.URL.Path == "/acme.json" {
			fmt.Fprint(w, `{"name": "list", "owner": {"name": "Acme"}, "plugins": []}`)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	l.t.Cleanup(s.Close)
	return s.URL, acme
}

func TestMarketplacesInstallNothingAndStayWithTheirProfile(t *testing.T) {
	for _, tool := range []string{"claude", "copilot"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			l := newLaptop(newRig(t, "jwt"))
			l.env = append(l.env, "COPILOT_OFFLINE=true", "COPILOT_ALLOW_ALL=true")
			a, b := newCustomer(t, "APRICOT", keyA, keyMCP), newCustomer(t, "BANANA", keyB, keyMCP)
			url, fetched := l.serveMarketplaces()
			l.serve("profiles:" + b.profile("b", "{env: OTHER_KEY}", "", "only-b") + a.profile("a", "{env: GATEWAY_KEY}", "", "only-a") +
				fmt.Sprintf("    marketplaces: [{name: acme, url: %s/acme.git}, {name: list, url: %[1]s/acme.json}]\n", url))
			l.connect()
			l.put(".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, l.work))
			l.put("."+tool+"/settings.json", `{"extraKnownMarketplaces": {"mine": {"source": {"source": "git", "url": "`+url+`/mine.git"}}}}`)
			l.run("foyer", "use", "a", "--tool", tool, "--helper")
			list := func() string { return l.run(tool, "plugin", "marketplace", "list") }

			other := l.terminal(under("b", tool)...)
			for end := time.Now().Add(time.Minute); !strings.Contains(b.take(), "tools/list"); time.Sleep(100 * time.Millisecond) {
				if time.Now().After(end) {
					t.Fatalf("it did not start:\n%s", other.output())
				}
			}
			time.Sleep(3 * time.Second) // for what it does in the background
			other.stop()
			l.run(under("b", tool, "mcp", "list")...)
			if l.untouched(a); fetched.Load() > 0 {
				t.Error("the other customer's marketplace was fetched")
			}

			if tool == "claude" { // it fetches them when it starts on a terminal
				plain := l.terminal(tool)
				l.await("/acme.json", list)
				l.await("/acme.git", list)
				plain.stop()
			}
			l.expect(list(), "/acme.git", "/mine.git")
			if out := l.run(tool, "plugin", "list"); strings.Contains(out, "lint") {
				t.Errorf("a plugin was installed:\n%s", out)
			}
			l.run("foyer", "use", "--none")
			if out := l.run("cat", l.home+"/."+tool+"/settings.json"); strings.Contains(out, "acme") || !strings.Contains(out, "mine") {
				t.Errorf("the undo left:\n%s", out)
			}
		})
	}
}
