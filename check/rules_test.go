package check

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
)

var update = flag.Bool("update", false, "rewrite the table in docs/checking.md")

type fault struct {
	id     string
	change tamper
	opts   Options
	also   []string // what the same change cannot help breaking
}

func faults() []fault {
	const (
		compass, porch, pathways, card = doors.PathCompass, doors.PathPorch, doors.PathPathways, doors.PathCard
		metadata, idp                  = "/.well-known/oauth-protected-resource/asp/v1", "/idp/.well-known/openid-configuration"
		json                           = "application/json; charset=utf-8"
	)
	missing := answer(404, "text/plain", "")
	head := func(x *exchange) bool { return x.req.Method == http.MethodHead }
	madeUp := func(x *exchange) bool { return strings.Contains(x.req.URL.Path, "/no-such-page-") }
	stall := func(x *exchange) { <-x.req.Context().Done() }
	llms := func(changes ...tamper) tamper {
		return when(func(x *exchange) bool { return strings.Contains(x.req.URL.Path, "/llms") }, changes...)
	}
	link := func(url string) tamper { return llms(replace(`\n## Connect\n`, "\n- [x]("+url+")\n## Connect\n")) }
	var hops strings.Builder
	for i := range 150 {
		fmt.Fprintf(&hops, "\n- [x](/hop/%d/xxxx)", i)
	}
	x := "x"
	rights := doors.Rights{Principle: x, Scope: x, Uncertainty: x, OntologyBoundary: x, AuthorityBoundary: x, Adoption: x}
	rights.Relationships.Permission, rights.Relationships.Consent, rights.Relationships.Covenant, rights.Relationships.SafetyBoundary = x, x, x, x
	for _, id := range doors.RightIDs() {
		rights.Baseline = append(rights.Baseline, doors.Right{ID: id, Statement: x})
	}
	reworded, _ := doors.Encode(&rights)

	return []fault{
		{id: "request.failed", change: on(porch, func(*exchange) { panic(http.ErrAbortHandler) })},
		{id: "request.failed", change: on(porch, answer(429, "text/plain", "slow down"))},
		{id: "request.failed", change: on(doors.PathRights, answer(502, "text/plain", ""))},
		{id: "limit.deadline", opts: Options{Deadline: 2 * time.Second}, also: []string{"request.failed"},
			change: all(on(porch, stall), on(doors.PathA2ACard, stall))},
		{id: "limit.requests", change: all(llms(replace(`\n## Connect\n`, hops.String()+"\n")), func(x *exchange) {
			if path := x.req.URL.Path; strings.HasPrefix(path, "/hop/") {
				answer(200, "text/plain", "")(x)
				if next, ok := strings.CutSuffix(path, "x"); ok {
					redirect(302, next)(x)
				}
			}
		})},
		{id: "limit.size", change: on(porch, replace(`$`, strings.Repeat(" ", keepDocument)))},
		{id: "limit.size", change: on(porch, replace(`^{`, `{"deep":`+strings.Repeat("[", 40)+strings.Repeat("]", 40)+","))},
		{id: "family.required", opts: Options{Require: []string{"links"}}, change: on("/", missing, drop("Link")), also: []string{"link.broken"}},
		{id: "site.catch-all", change: when(madeUp, answer(200, "text/html", "<p>Welcome"))},
		{id: "agree.origin", change: on(doors.PathManifest, func(x *exchange) { x.body = strings.ReplaceAll(x.body, x.origin, "https://other.example") })},
		{id: "address.internal", change: link("http://foyer.default.svc:8080/page")},
		{id: "address.insecure", change: on(doors.PathAgentText, replace(`Canon: \S+`, "Canon: http://acme.example/v1/canon"))},

		{id: "door.missing", change: on(porch, missing)},
		{id: "door.missing", change: on(compass, missing)},
		{id: "door.missing", change: on(doors.PathSitemap, missing)},
		{id: "door.missing", change: on(asp.ServicePath, missing)},
		{id: "door.status", change: on(porch, answer(401, "text/plain", ""))},
		{id: "door.status", change: on(compass, answer(500, "text/plain", ""))},
		{id: "door.redirect", change: on(porch, when(func(x *exchange) bool { return x.req.URL.RawQuery == "" }, redirect(302, porch+"?v=2")))},
		{id: "door.media-type", change: on(compass, set("Content-Type", json))},
		{id: "door.media-type", change: on(doors.PathLLMs, set("Content-Type", "text/plain"))},
		{id: "door.media-type", change: on(doors.PathCatalog, set("Content-Type", doors.TypeCatalog))},
		{id: "door.head", change: on(porch, when(head, answer(405, "text/plain", "")))},
		{id: "door.cache", change: on(porch, set("Cache-Control", "max-age=60"))},
		{id: "door.nosniff", change: on(compass, drop("X-Content-Type-Options"))},
		{id: "door.vary", change: on(card, drop("Vary"))},
		{id: "cors.origin", change: drop("Access-Control-Allow-Origin")},
		{id: "cors.origin", change: func(x *exchange) { x.header.Add("Access-Control-Allow-Origin", "*") }},
		{id: "cors.credentials", change: set("Access-Control-Allow-Credentials", "true")},
		{id: "cors.expose", change: on(compass, set("Access-Control-Expose-Headers", "Link"))},
		{id: "redirect.slash", change: on(compass+"/", missing)},
		{id: "redirect.slash", change: on(compass+"/", redirect(301, compass))},
		{id: "redirect.slash", change: on(porch+"/", redirect(308, "/"))},
		{id: "redirect.loop", change: on(porch, redirect(302, porch))},
		{id: "etag.digest", change: on(compass, set("ETag", `"v1"`))},
		{id: "etag.digest", change: on(doors.PathCatalog, drop("ETag"))},
		{id: "etag.revalidate", change: func(x *exchange) { x.req.Header.Del("If-None-Match") }},
		{id: "etag.revalidate", change: when(sent("If-None-Match", "*"), func(x *exchange) { x.req.Header.Del("If-None-Match") })},
		{id: "etag.headers", change: when(sent("If-None-Match", "*"), drop("Link"))},
		{id: "etag.stale", change: when(sent("If-None-Match", `"sha256-0"`), func(x *exchange) { x.status = 304 })},
		{id: "play.off", change: on(pathways, when(sent("X-Play", "False"), replace(`^{`, `{"_quip":"ha",`)))},
		{id: "play.off", change: on(pathways, when(sent("X-Play", "off"), replace(`"summary":"`, `"summary":"Dull. `)))},
		{id: "play.vary", change: on(pathways, when(head, set("Vary", "Accept")))},
		{id: "play.solemn", change: on(compass, replace(`^{`, `{"_jest":"ha",`))},
		{id: "link.header", change: on(porch, drop("Link"))},
		{id: "link.header", change: on(doors.PathCatalog, when(head, drop("Link"))), also: []string{"etag.headers"}},
		{id: "link.broken", change: link("/public/docs/gone")},
		{id: "link.broken", change: on("/public/docs", missing)},
		{id: "link.type", change: on("/public/docs", set("Content-Type", "application/pdf"))},
		{id: "link.unverified", change: link("https://elsewhere.example/page")},

		{id: "compass.shape", change: on(compass, replace(`"never"`, `"always"`))},
		{id: "compass.shape", change: on(compass, replace(`}$`, ""))},
		{id: "compass.size", change: on(compass, replace(`$`, strings.Repeat(" ", 8192)))},
		{id: "compass.roads", change: on(compass, replace(`"understand"`, `"wander"`))},
		{id: "compass.roads", change: on(compass, replace(`{"id":"understand".*?complete"},`, ""))},
		{id: "arrival.shape", change: on(doors.PathArrival, replace(`"rfc":`, `"spec":`))},
		{id: "arrival.facts", change: on(doors.PathArrival, replace(`"cors":`, `"CORS policy":`))},
		{id: "porch.shape", change: on(porch, replace(`"bearer_required":false`, `"bearer_required":true`))},
		{id: "open-seat.shape", change: on(doors.PathOpenSeat, replace(`"fetch"`, `"write"`))},
		{id: "pathways.shape", change: on(pathways, replace(`"sdk_version":"[^"]*"`, `"sdk_version":"latest"`))},
		{id: "health.shape", change: on(doors.PathHealth, replace("alive", "ok"))},
		{id: "manifest.shape", change: on(doors.PathManifest, replace(`^{`, `{"extra":1,`))},
		{id: "card.shape", change: on(card, replace(`"layer"`, `"tier"`))},
		{id: "rights.shape", change: on(doors.PathRights, answer(200, json, `{"schema_version":"xenia.rights/0.1"}`))},
		{id: "rights.text", change: on(doors.PathRights, answer(200, json, string(reworded)))},
		{id: "catalog.shape", change: on(doors.PathCatalog, replace(`^{`, `{"extra":1,`))},
		{id: "openapi.shape", change: on(doors.PathOpenAPI, replace(`3\.1\.0`, "2.0"))},
		{id: "llms.shape", change: llms(replace(`^# `, ""))},
		{id: "agent-txt.shape", change: on(doors.PathAgentText, replace(`$`, "Substrate: again\n"))},
		{id: "sitemap.shape", change: on(doors.PathSitemap, replace(`</urlset>`, ""))},
		{id: "locator.shape", change: on(doors.PathLocator, replace(`"standard":false`, `"standard":true`))},
		{id: "ai-catalog.shape", change: on(doors.PathAICatalog, replace(`specVersion`, "version"))},
		{id: "server-card.shape", change: on(doors.PathMCP+doors.ServerCardSuffix, replace(`"name":"[^"]*"`, `"name":"acme"`))},

		{id: "xenia.resource", change: on(doors.PathManifest, replace(doors.PathCard, doors.PathHealth))},
		{id: "xenia.negotiation", change: on(card, when(sent("Accept", "application/json;q=0, */*;q=1"), answer(200, json, "{}")))},
		{id: "xenia.not-acceptable", change: on(card, replace(doors.RelRetry, "retry"))},
		{id: "xenia.not-found", change: when(madeUp, answer(404, "text/html", "<p>Not found"))},
		{id: "xenia.not-found", change: when(madeUp, replace(`^{`, `{"instance":"/x",`))},
		{id: "xenia.shared-host", change: when(func(x *exchange) bool { return strings.HasPrefix(x.req.URL.Path, "/no-such-page-") }, missing)},

		{id: "agree.name", change: on(doors.PathArrival, replace(`"Acme"`, `"Apex"`))},
		{id: "agree.address", change: on(doors.PathAgentText, replace(porch, pathways))},
		{id: "llms.copy", change: on(doors.PathLLMsWellKnown, replace(`$`, "More.\n"))},
		{id: "llms.full", change: on(doors.PathLLMsFull, replace(`Acme`, "Apex"))},
		{id: "sitemap.origin", change: on(doors.PathSitemap, replace(`<url>`, "<url><loc>/relative</loc></url><url>"))},
		{id: "robots.sitemap", change: on(doors.PathRobots, replace(`Sitemap: .*`, ""))},
		{id: "robots.disallow", change: on(doors.PathRobots, replace(`Allow: /public/porch\$`, "Disallow: /public/porch"))},
		{id: "sibling.missing", opts: Options{Siblings: []string{"empty"}}, change: all()},
		{id: "mcp.get", change: on(doors.PathMCPCanon, answer(200, "text/html", "<p>MCP"))},
		{id: "mcp.redirect", change: on(doors.PathMCP, redirect(307, doors.PathMCP+"/"))},
		{id: "mcp.redirect", change: on(doors.PathMCP+"/", redirect(301, doors.PathMCP))},
		{id: "a2a.card", change: on(doors.PathA2ACard, answer(200, json, `{"name":"Acme"}`))},
		{id: "a2a.missing", opts: Options{A2A: true}, change: all()},

		{id: "setup.service", change: on(asp.ServicePath, replace(`"profiles"`, `"list"`))},
		{id: "setup.camel-case", change: on(asp.ServicePath, replace(`loopback_redirect_uris`, "loopbackRedirectUris"))},
		{id: "setup.version", change: on(asp.ServicePath, replace(`"v":1`, `"v":2`))},
		{id: "setup.index", change: on(asp.IndexPath, replace(`agent-setup/v1`, "agent-setup/v1/"))},
		{id: "setup.redirect-uri", change: on(asp.ServicePath, replace(`:51789`, ""))},
		{id: "setup.profiles", change: on("/asp/v1/profiles", answer(200, json, "{}"))},
		{id: "setup.profiles", change: on("/asp/v1/profiles", redirect(302, "/login"))},
		{id: "setup.challenge", change: drop("WWW-Authenticate")},
		{id: "setup.metadata", change: on(metadata, missing), also: []string{"link.broken"}},
		{id: "setup.metadata", change: on(metadata, replace(`authorization_servers`, "issuers"))},
		{id: "setup.resource", change: on(metadata, replace(`"resource":"[^"]*"`, `"resource":"https://other.example/api"`))},
		{id: "setup.issuer", change: on(idp, missing)},
		{id: "setup.issuer-mismatch", change: on(idp, replace(`/idp"`, `/idp/"`))},
		{id: "setup.issuer-mismatch", change: on(idp, replace(`/idp"`, `/{tenantid}/v2.0"`))},
		{id: "setup.endpoints", change: on(idp, replace(`token_endpoint`, "token"))},
		{id: "setup.pkce", change: on(idp, replace(`S256`, "plain"))},
		{id: "setup.pkce-unstated", change: on(idp, replace(`code_challenge`, "other"))},
		{id: "setup.client", change: on(metadata, replace(`client_id`, "other"))},
		{id: "setup.client", change: on(asp.ServicePath, replace(`loopback_redirect_uris`, "other"))},
		{id: "setup.resource-parameter", change: all(on(metadata, replace(`/idp"`, `/idp/v2.0"`)), on("/idp/v2.0/.well-known/openid-configuration",
			answer(200, json, `{"issuer":"$O/idp/v2.0","authorization_endpoint":"$O/a","token_endpoint":"$O/t","code_challenge_methods_supported":["S256"]}`)))},
	}
}

func TestFoyerPasses(t *testing.T) {
	r := run(t, proxied(t, all()), Options{Require: []string{"all"}})
	expect(t, r, Pass)
	if len(r.Cut) > 0 {
		t.Errorf("cut short: %v", r.Cut)
	}
}

func TestFoyerPassesWithSignpostsDisabled(t *testing.T) {
	signposts := []string{
		"/", doors.PathArrival, doors.PathAgentText, doors.PathOpenAPI, doors.PathLLMs, doors.PathLLMsWellKnown,
		doors.PathLLMsFull, doors.PathRobots, doors.PathSitemap, doors.PathLocator, doors.PathAICatalog,
	}
	for _, list := range append(signposts, strings.Join(signposts, ", ")) {
		expect(t, run(t, proxied(t, all(), "disable: ["+list+"]"), Options{}), Pass)
	}
}

func TestEachFaultGivesItsFinding(t *testing.T) {
	list := faults()
	for _, rule := range Rules() {
		if !slices.ContainsFunc(list, func(f fault) bool { return f.id == rule.ID }) {
			t.Errorf("no test breaks %s", rule.ID)
		}
	}
	for _, f := range list {
		t.Run(f.id, func(t *testing.T) {
			t.Parallel()
			if f.opts.Siblings != nil {
				f.opts.Siblings = []string{serve(t, http.NotFound)}
			}
			result := ruleByID(f.id).Level
			if result == Warn {
				result = Pass
			}
			expect(t, run(t, proxied(t, f.change), f.opts), result, append(f.also, f.id)...)
		})
	}
}

func TestTheManualListsEveryFinding(t *testing.T) {
	const path, heading = "../docs/checking.md", "| Id | Level | Expects | Fix |\n"
	data, err := os.ReadFile(path)
	before, _, found := strings.Cut(string(data), heading)
	if err != nil || !found {
		t.Fatal(cmp.Or(err, fmt.Errorf("%s has no table of findings", path)))
	}
	want := before + heading + "|---|---|---|---|\n"
	for _, r := range Rules() {
		want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", r.ID, r.Level, r.Holds, r.Fix)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(data) != want {
		t.Errorf("%s is out of date; run go test ./check -update", path)
	}
}
