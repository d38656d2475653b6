//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foyer/foyer/check"
	"github.com/foyer/foyer/internal/issuertest"
)

// check runs foyer check, and returns its report and how it ended.
func (r *rig) check(t *testing.T, args ...string) (*check.Report, *exec.Cmd) {
	t.Helper()
	cmd := exec.Command(foyerPath(), append([]string{"check", "--json"}, args...)...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + r.dir, "FOYER_KEYCHAIN=off"}, t.Output()
	out, _ := cmd.Output()
	report := new(check.Report)
	if err := json.Unmarshal(out, report); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	return report, cmd
}

// fullestConfig follows name, summary and origin. $D is another host of the operator's.
const fullestConfig = `docs: ./docs
support: help@acme.example
privacy: $D/privacy
tools: [codex, claude]
channels: [{id: source, href: $D/source}, {id: packages, href: $D/packages}]
apis: [{name: Orders, url: $D/orders, openapi: $D/orders.json, docs: $D/orders.html, status: $D/status}]
related: [{name: Help, url: $D/llms.txt}]
mcp_registry: {name: example.acme/docs, version: 1.0.0, listing: $D/listing, published_at: "2026-08-01"}
signing_keys: [./key.pem]
sign_in: {issuer: $I, client_id: foyer, redirect_uris: ["http://127.0.0.1:51789/callback"]}
profiles: [{id: prod, display_name: Production, for: everyone}]
rooms: [{id: handbook, docs: ./handbook, for: everyone}]
agents: [{did: "did:web:acme.example:support", name: Support, for: {groups: [support]}}]
`

func TestCheckPassesFoyerServe(t *testing.T) {
	r := newRig(t, "jwt")
	for name, text := range gateDocs {
		r.write(name, text)
	}
	r.write("handbook/leave.md", "# Leave\n")
	r.write("key.pem", issuertest.NewPEM(t))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/no-such") {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintln(w, "# Acme help")
	}))
	defer other.Close()
	configs := map[string]string{"minimal": "", "fullest": strings.NewReplacer("$D", other.URL, "$I", r.issuer).Replace(fullestConfig)}
	const site = "\nlocation = / { default_type text/html; return 200 '<p>Acme'; }\nlocation = /robots.txt { return 200 'User-agent: *'; }\nlocation / { return 404; }"
	for _, front := range []struct{ name, nginx, config, warns string }{
		{name: "direct"},
		{name: "whole host", nginx: "gzip on; gzip_types *; location / { proxy_pass http://127.0.0.1:8080; }"},
		{"shared host", fenced(t, "sharing-a-host.md", "nginx") + site, "disable: [/, /robots.txt, /sitemap.xml]\n", "xenia.shared-host"},
	} {
		for name, config := range configs {
			t.Run(front.name+", "+name, func(t *testing.T) {
				r, back := &rig{t: t, dir: r.dir}, freeAddress(t)
				public := back
				if front.nginx != "" {
					public = freeAddress(t)
					startNginx(t, public, strings.ReplaceAll(front.nginx, "127.0.0.1:8080", back))
				}
				file := strings.ReplaceAll(back, ":", "-") + ".yaml"
				r.write(file, "name: Acme\nsummary: Acme's platform.\norigin: http://"+public+"\n"+front.config+config)
				r.start(back, foyerPath(), "serve", "--config", file, "--listen", back)
				require := slices.DeleteFunc(check.Families(), func(f string) bool {
					return f == "setup" && config == "" || f == "links" && front.config != ""
				})
				report, cmd := r.check(t, public, "--require", strings.Join(require, ","))
				unexpected := slices.ContainsFunc(report.Findings, func(f check.Finding) bool { return f.ID != front.warns })
				if !cmd.ProcessState.Success() || unexpected || len(report.Cut) > 0 {
					t.Errorf("%s\n%s", cmd.ProcessState, report)
				}
			})
		}
	}

	t.Run("hostile origins", func(t *testing.T) { checkHostileOrigins(t, r) })
}

// checkHostileOrigins expects each run to end by itself, in bounded memory.
func checkHostileOrigins(t *testing.T, r *rig) {
	pour := func(start, more string, pause time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.HasPrefix(r.URL.Path, "/no-such") {
				http.NotFound(w, r)
				return
			}
			fmt.Fprint(w, start)
			for i := 0; r.Method == http.MethodGet && r.Context().Err() == nil; i++ {
				fmt.Fprint(w, strings.NewReplacer("$O", "http://"+r.Host, "$N", fmt.Sprint(i)).Replace(more))
				if pause > 0 {
					_ = http.NewResponseController(w).Flush()
					time.Sleep(pause)
				}
			}
		}
	}
	sitemap := pour(`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`, strings.Repeat("<url><loc>$O/p/$N</loc></url>", 20), 0)
	for name, tt := range map[string]struct {
		id      string
		handler http.HandlerFunc
	}{
		"endless JSON":  {"limit.size", pour(`{"agenttool-arrival agenttool-porch xenia openapi":[`, strings.Repeat("{},", 1000), 0)},
		"endless links": {"limit.size", pour("# Shop\n", strings.Repeat("[a](/$N)\n", 500), 0)},
		"many faults": {"compass.roads", func(w http.ResponseWriter, r *http.Request) {
			list := map[string]string{"/public/discovery": "roads", "/public/open-seat": "offers", "/v1/pathways": "pathways", "/.well-known/agent.json": "claims"}[r.URL.Path]
			if list == "" {
				w.WriteHeader(http.StatusNotFound)
			}
			fmt.Fprintf(w, `{"x":"agenttool before_identity xenia",%q:[%s{}]}`, list, strings.Repeat("{},", 9900))
		}},
		"slow drip":     {"request.failed", pour("", " ", 100*time.Millisecond)},
		"redirect loop": {"redirect.loop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path+"x", http.StatusFound) }},
		"huge sitemap": {"limit.size", func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/sitemap.xml":
				w.Header().Set("Content-Type", "application/xml")
				sitemap(w, r)
			case r.URL.Path == "/llms.txt", strings.HasPrefix(r.URL.Path, "/p/"):
				fmt.Fprintln(w, "# Shop")
			default:
				http.NotFound(w, r)
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := httptest.NewServer(tt.handler)
			defer s.Close()
			report, cmd := r.check(t, s.URL, "--deadline", "6s")
			kilobytes := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
			t.Logf("%.2fs, %d requests, %d MB", report.Seconds, report.Requests, kilobytes/1000)
			found := slices.ContainsFunc(report.Findings, func(f check.Finding) bool { return f.ID == tt.id })
			if cmd.ProcessState.ExitCode() != 1 || !found || kilobytes > 100_000 {
				t.Errorf("%s, want %s:\n%s", cmd.ProcessState, tt.id, report)
			}
		})
	}
}
