package check

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// otherOrigin serves testdata/other.txtar with no more than each door owes, and
// with none of the project's own code.
func otherOrigin(t *testing.T) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/other.txtar")
	if err != nil {
		t.Fatal(err)
	}
	bodies := map[string]string{}
	for _, f := range archive.Files {
		bodies[f.Name] = string(f.Data)
	}
	bodies["/.well-known/llms.txt"], bodies["/llms-full.txt"] = bodies["/llms.txt"], bodies["/llms.txt"]+"\n## Canon\n"
	docs := serve(t, files(map[string]string{
		"/": "text/html\n<p>Docs", "/guide.md": "text/markdown\n# Guide", "/knots": "text/html\n<p>Knots", "/llms.txt": "text/markdown\n\ufeff# Docs\r\n",
	}))
	const a, b, utf8 = "public, max-age=300, must-revalidate, no-transform", "public,max-age=300", "; charset=UTF-8"
	// Each row is a media type, Cache-Control, and letters for ETag, Link, nosniff and Vary.
	table := map[string][3]string{
		"/public/discovery":                 {"application/vnd.agenttool.discovery+json" + utf8, a, "eln"},
		"/.well-known":                      {"application/json" + utf8, b, "l"},
		"/public/porch":                     {"application/json", "no-store", "l"},
		"/public/open-seat":                 {"application/vnd.agenttool.open-seat+json" + utf8, a, "n"},
		"/v1/pathways":                      {"application/json", "", "lv"},
		"/.well-known/agent.json":           {"application/json" + utf8, b, "nv"},
		"/public/kingdom/framework":         {"application/json" + utf8, b, "nv"},
		"/.well-known/api-catalog":          {`application/linkset+json; profile="https://www.rfc-editor.org/info/rfc9727"`, a, "eln"},
		"/v1/openapi.json":                  {"application/json" + utf8, strings.Replace(a, "300", "60", 1), "eln"},
		"/llms.txt":                         {"text/plain" + utf8, b, "l"},
		"/.well-known/llms.txt":             {"text/plain" + utf8, b, "l"},
		"/llms-full.txt":                    {"text/plain" + utf8, "public, max-age=900", "l"},
		"/.well-known/agent.txt":            {"text/agent" + utf8, b, "l"},
		"/robots.txt":                       {"text/plain" + utf8, a, "ln"},
		"/sitemap.xml":                      {"application/xml" + utf8, a, "ln"},
		"/.well-known/mcp/server-card.json": {"application/json", "public, max-age=60", ""},
		"/":                                 {"application/json", "", "lv"},
		"/health":                           {"application/json", "no-store", ""},
	}
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		h, name, status, jest := w.Header(), r.URL.Path, http.StatusOK, `"_jest":"Ahoy",`
		if slices.Contains([]string{"off", "0", "false", "no"}, strings.ToLower(r.Header.Get("X-Play"))) {
			jest = ""
		}
		row, known := table[name]
		problem := [3]string{"application/problem+json" + utf8, "no-store", "nv"}
		switch accept := r.Header.Get("Accept"); {
		case name == "/public/discovery/", name == "/.well-known/":
			http.Redirect(w, r, strings.TrimSuffix(name, "/"), http.StatusPermanentRedirect)
			return
		case name == "/v1/mcp", name == "/v1/mcp/canon":
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		case name == "/public/kingdom/framework" && slices.Contains([]string{"text/html", "application/json;q=0, */*;q=1", "application/x-xenia-unsupported"}, accept):
			name, status, row = "406", http.StatusNotAcceptable, problem
		case !known && accept == "application/problem+json":
			name, status, row = "404", http.StatusNotFound, problem
		case !known:
			http.Error(w, `{"error":"not_found"}`, http.StatusNotFound)
			return
		}
		body := strings.NewReplacer("$O", "http://"+r.Host, "$D", docs, "$GIFT", rand.Text(), "$JEST", jest,
			"$ROAD", bodies["$ROAD"], "$FREE", bodies["$FREE"]).Replace(bodies[name])
		h.Set("Content-Type", row[0])
		h.Set("X-Harbour-Mood", "calm")
		if row[1] != "" {
			h.Set("Cache-Control", row[1])
		}
		if r.Header.Get("Origin") != "" {
			h.Set("Access-Control-Allow-Origin", "*")
			h.Set("Access-Control-Expose-Headers", "x-harbour-mood,etag, link,retry-after")
		}
		for _, letter := range row[2] {
			switch letter {
			case 'n':
				h.Set("X-Content-Type-Options", "nosniff")
			case 'v':
				h["Vary"] = []string{"accept", "x-play"}
			case 'l':
				h["Link"] = []string{
					`</public/discovery>; title="here, <first>; rel=x"; rel="service-meta start"; type="application/vnd.agenttool.discovery+json"`,
					`</.well-known/api-catalog>; rel=api-catalog; type="application/linkset+json",</v1/openapi.json>;REL="service-desc";type="application/json"`,
					`<` + docs + `/>; rel="service-doc"; type="text/html", </.well-known/agent.txt>; rel="describedby"; type="text/agent"`,
					`</health>; rel="status"; type="application/json", </theirs>; rel="related"`,
				}
			case 'e':
				tag, match := fmt.Sprintf(`"sha256-%x"`, sha256.Sum256([]byte(body))), r.Header.Get("If-None-Match")
				if h.Set("ETag", tag); match == "*" || strings.Contains(match, tag) {
					status = http.StatusNotModified
				}
			}
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func TestAnotherConformingOriginPasses(t *testing.T) {
	expect(t, run(t, otherOrigin(t), Options{Require: slices.DeleteFunc(Families(), func(f string) bool { return f == "setup" })}), Pass)
}

func TestOrdinarySites(t *testing.T) {
	const llms = "text/plain\n# Shop\n\n> Sells things.\n\n- [Guide](guide.md)\n"
	const service = `application/json
{"v":1,"platform":{"name":"Shop"},"profiles":"$O/guide.md","authorization":"$O/meta"}`
	page := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>Shop</title>%s %s", r.URL.Path, rand.Text())
	}
	for name, tt := range map[string]struct {
		files   map[string]string
		rest    http.HandlerFunc
		require []string
		result  Level
		ids     []string
	}{
		"empty":                {result: NotOffered},
		"empty, but required":  {require: []string{"llms"}, result: Fail, ids: []string{"family.required"}},
		"all behind a sign-in": {rest: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, result: NotOffered},
		"down":                 {rest: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, result: Unknown, ids: []string{"request.failed"}},
		"its own things at the doors' paths": {result: NotOffered, files: map[string]string{
			"/robots.txt": "text/plain\nSitemap: $O/gone.xml", "/health": "text/plain\nok", "/v1/pathways": "application/json\n[]",
			"/.well-known": "text/html\n<h1>Index</h1>", "/.well-known/agent.json": "application/json\n{\"name\":\"an older A2A card\"}",
		}},
		"llms.txt": {result: Pass, files: map[string]string{
			"/llms.txt": llms, "/guide.md": "text/markdown\n# Guide", "/health": "text/plain\nok",
			"/sitemap.xml": "text/xml\n<sitemapindex xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'/>",
		}},
		"llms.txt with a dead link": {files: map[string]string{"/llms.txt": llms}, result: Fail, ids: []string{"link.broken"}},
		"a page at every path":      {rest: page, result: Fail, ids: []string{"site.catch-all"}},
		"JSON at every path": {result: Fail, ids: []string{"site.catch-all"}, rest: func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"path":%q}`, r.URL.Path)
		}},
		"a page in place of a named door": {rest: page, result: Fail, ids: []string{"site.catch-all", "door.missing"},
			files: map[string]string{"/llms.txt": llms + "- [Catalog](/.well-known/api-catalog)\n"}},
		"a service document found by the index": {result: Fail, ids: []string{"setup.profiles", "setup.metadata"}, files: map[string]string{
			"/.well-known/agentic-platform": "application/json\n" + `{"services":{"https://agentsetupprotocol.com/rel/agent-setup/v1":{"href":"$O/setup"}}}`,
			"/setup":                        service, "/guide.md": "text/markdown\n# Guide",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if tt.rest != nil && tt.files[r.URL.Path] == "" {
					tt.rest(w, r)
				} else {
					files(tt.files)(w, r)
				}
			})
			expect(t, run(t, origin, Options{Require: tt.require}), tt.result, tt.ids...)
		})
	}
}

func TestSiblingsThatAreNamedAreRead(t *testing.T) {
	sibling := serve(t, files(map[string]string{"/llms.txt": "text/plain\nno title", "/.well-known/agent.txt": "text/plain\nSubstrate: docs\n"}))
	origin := serve(t, files(map[string]string{"/llms.txt": "text/plain\n# Shop\n- [Docs](" + sibling + "/llms.txt)"}))
	expect(t, run(t, origin, Options{}), Fail, "llms.shape")
	expect(t, run(t, otherOrigin(t), Options{Siblings: []string{sibling}}), Fail, "llms.shape")
}

func TestAWrongOriginSettingIsOneKindOfFinding(t *testing.T) {
	origin := proxied(t, func(x *exchange) {
		x.body = strings.ReplaceAll(x.body, x.origin, "https://agents.acme.example")
		x.header.Set("Link", strings.ReplaceAll(x.header.Get("Link"), x.origin, "https://agents.acme.example"))
		if strings.Contains(x.req.URL.Path, "/oauth-protected-resource/") || strings.HasPrefix(x.req.URL.Path, "/idp/") {
			x.body = strings.ReplaceAll(x.body, "https://agents.acme.example/idp", x.origin+"/idp")
		}
	})
	expect(t, run(t, origin, Options{}), Fail, "agree.origin")
}

func TestAKnownCauseGivesItsOwnFix(t *testing.T) {
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	r := run(t, untrusted.URL, Options{})
	if !slices.ContainsFunc(r.Findings, func(f Finding) bool { return strings.Contains(f.Fix, "FOYER_CA_FILE") }) {
		t.Errorf("got %+v", r.Findings)
	}
}
