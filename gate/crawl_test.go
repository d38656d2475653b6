package gate_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"mime"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/gate"
)

// A visit is one request of a crawl and its answer.
type visit struct {
	method, target string
	*httptest.ResponseRecorder
}

var (
	absoluteLink = regexp.MustCompile(regexp.QuoteMeta(origin) + "(/[^\\s\"'<>()`\\\\]*)")
	relativeLink = regexp.MustCompile(`(?:(?:href|src|action)="|"(?:path|href|source)":"|"GET |Allow: |Link: <)(/[^"$>\s]*)`)
)

// crawl follows every link from every door, asking for each representation.
func crawl(t *testing.T, g *gate.Gate, opts *gate.Options) []visit {
	t.Helper()
	opts = cmp.Or(opts, &gate.Options{})
	servedElsewhere := func(path string) bool {
		return opts.Connect && path == asp.ServicePath || opts.Rooms && path == doors.PathMCPRooms ||
			len(opts.Agents) > 0 && strings.HasPrefix(path, doors.PathMCPAgents)
	}
	var queue []string
	from := map[string]string{}
	follow := func(source string, w *httptest.ResponseRecorder) {
		text := w.Body.String() + "\nLink: " + w.Header().Get("Link")
		if strings.HasPrefix(w.Header().Get("Content-Type"), doors.TypeHTML) {
			text = html.UnescapeString(text)
		}
		for _, m := range slices.Concat(absoluteLink.FindAllStringSubmatch(text, -1), relativeLink.FindAllStringSubmatch(text, -1)) {
			if target, _, _ := strings.Cut(strings.TrimRight(m[1], ".,"), "#"); from[target] == "" && !servedElsewhere(target) {
				from[target], queue = source, append(queue, target)
			}
		}
	}
	for _, d := range g.Doors() {
		if !strings.Contains(d.Path, "{") {
			from[d.Path], queue = "the list of doors", append(queue, d.Path)
		}
	}
	follow("a 404", get(g, "/nowhere"))
	follow("a 405", send(g, http.MethodDelete, doors.PathCompass, nil))
	follow("a search", get(g, "/public/docs?q=tenant+deploy+connect"))

	var visits []visit
	for ; len(queue) > 0; queue = queue[1:] {
		target := queue[0]
		for _, accept := range []string{"*/*", "text/html", "text/markdown"} {
			v := visit{http.MethodGet, target, get(g, target, "Accept: "+accept)}
			if v.Code == http.StatusMethodNotAllowed {
				v = visit{http.MethodPost, target, rpc(g, target, "resources/list", "{}")}
			}
			if v.Code != http.StatusOK && (v.Code != http.StatusNotAcceptable || accept == "*/*") {
				t.Errorf("%s links to %s, which answers %d", from[target], target, v.Code)
			}
			follow(target, v.ResponseRecorder)
			visits = append(visits, v)
		}
	}
	return visits
}

var signposts = []string{
	"/", "/.well-known", "/.well-known/agent.txt", "/v1/openapi.json", "/llms.txt", "/.well-known/llms.txt", "/llms-full.txt",
	"/robots.txt", "/sitemap.xml", "/.well-known/mcp/server-card.json", "/.well-known/ai-catalog.json",
}

func TestNoDeadLinks(t *testing.T) {
	t.Run("minimal", func(t *testing.T) {
		for _, v := range crawl(t, open(t, minimal(), nil), nil) {
			for _, feature := range []string{"foyer connect", "rooms", "/agents/", "xenia/rights", "xenia.rights/0.1\n", "internal.test"} {
				if strings.Contains(v.Body.String(), feature) {
					t.Errorf("%s names %q", v.target, feature)
				}
			}
		}
	})
	t.Run("fullest", func(t *testing.T) {
		cfg, opts := fullest(t)
		reached := map[string]bool{}
		g := open(t, cfg, opts)
		for _, v := range crawl(t, g, opts) {
			reached[g.Route(httptest.NewRequest(v.method, v.target, nil).URL.Path)] = true
		}
		for _, d := range g.Doors() {
			if !reached[d.Path] && d.Path != "/v1/canon/by-type/{type}" {
				t.Errorf("no link leads to %s", d.Path)
			}
		}
	})
	t.Run("docs on another site", func(t *testing.T) {
		cfg, opts := fullest(t)
		cfg.DocsURL = "https://acme.example/docs/"
		crawl(t, open(t, cfg, opts), opts)
	})
	for _, disable := range append(slices.Collect(slices.Chunk(signposts, 1)), signposts) {
		t.Run(fmt.Sprint("without ", len(disable), " from ", strings.Trim(disable[0], "/")), func(t *testing.T) {
			cfg := minimal()
			cfg.Disable = disable
			g := open(t, cfg, nil)
			crawl(t, g, nil)
			for _, path := range disable {
				if w := get(g, path); w.Code != http.StatusNotFound || g.Owns(path) {
					t.Errorf("%s answers %d", path, w.Code)
				}
			}
			if w := get(g, doors.PathArrival); w.Code == http.StatusOK {
				for _, path := range decode[doors.Arrival](t, w).Endpoints {
					if !g.Owns(path) {
						t.Errorf("the arrival index lists %s", path)
					}
				}
			}
		})
	}
}

func TestResponsesMatchOpenAPI(t *testing.T) {
	cfg, opts := fullest(t)
	g := open(t, cfg, opts)
	api := decode[struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}](t, get(g, doors.PathOpenAPI))

	visits := crawl(t, g, opts)
	for _, target := range []string{
		"/v1/canon/by-type/Term", "/v1/canon/by-type/None", "/v1/canon/acme%3Aterm%2Ftenant?include=raw", "/v1/canon/none",
		"/public/docs/none", "/public/docs/~images/none.png", "/public/docs?q=deploy",
	} {
		visits = append(visits, visit{http.MethodGet, target, get(g, target)}, visit{http.MethodGet, target, get(g, target, "Accept: text/html")})
	}
	visits = append(visits, visit{http.MethodPost, doors.PathMCP, send(g, http.MethodPost, doors.PathMCP, nil)})
	for _, v := range visits {
		route := g.Route(httptest.NewRequest(v.method, v.target, nil).URL.EscapedPath())
		responses := api.Paths[route][strings.ToLower(v.method)].Responses
		declared, ok := responses[strconv.Itoa(v.Code)]
		if !ok {
			declared = responses[strconv.Itoa(v.Code/100)+"XX"]
		}
		mediaType, _, _ := mime.ParseMediaType(v.Header().Get("Content-Type"))
		if strings.HasPrefix(mediaType, "image/") {
			mediaType = "image/*"
		}
		schema := declared.Content[mediaType].Schema
		if schema == nil {
			t.Errorf("%s %s: %d with %s is not declared", v.method, v.target, v.Code, mediaType)
			continue
		}
		if name, ok := strings.CutPrefix(schema.Ref, "#/components/schemas/"); ok {
			schema = api.Components.Schemas[name]
		}
		resolved, err := schema.Resolve(nil)
		var value any = v.Body.String()
		if err == nil && strings.HasSuffix(mediaType, "json") {
			err = json.Unmarshal(v.Body.Bytes(), &value)
		}
		if err == nil {
			err = resolved.Validate(value)
		}
		if err != nil {
			t.Errorf("%s %s: %v", v.method, v.target, err)
		}
	}
}

func TestWithheldPagesShowNowhere(t *testing.T) {
	cfg, opts := fullest(t)
	g := open(t, cfg, opts)
	visits := crawl(t, g, opts)
	add := func(name string, w *httptest.ResponseRecorder) {
		visits = append(visits, visit{target: name, ResponseRecorder: w})
	}
	for _, slug := range []string{"secret", "unlisted", "broken", ".notes/a", "notes/a"} {
		add(slug, get(g, "/public/docs/"+slug))
		add(slug+".md", get(g, "/public/docs/"+slug+".md"))
		add("image "+slug, get(g, "/public/docs/~images/"+slug+".md"))
		add("fetch "+slug, call(g, doors.PathMCPCanon, "fetch", `{"id":"urn:agenttool:doc/`+slug+`"}`))
		add("lookup "+slug, call(g, doors.PathMCP, "canon.lookup", `{"urn":"agenttool:doc/`+slug+`"}`))
	}
	add("image", get(g, "/public/docs/~images/hidden.png"))
	add("by type", call(g, doors.PathMCP, "canon.by_type", `{"type":"DoctrineDoc"}`))
	for _, v := range visits {
		if strings.Contains(strings.ToLower(v.Body.String()), "zebrafish") {
			t.Errorf("%s shows the planted word", v.target)
		}
	}
	if hits := search(t, g, "zebrafish"); len(hits) > 0 {
		t.Errorf("search finds %v", hits)
	}
	if page := get(g, "/public/docs?q=zebrafish").Body.String(); !strings.Contains(page, "No page matches") {
		t.Errorf("the search page finds something:\n%s", page)
	}
	if problems := fmt.Sprint(g.Problems()); !strings.Contains(problems, "broken.md:") || g.Pages() != 5 {
		t.Errorf("%d pages, with problems %s", g.Pages(), problems)
	}
}
