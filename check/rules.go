package check

import "sync"

const (
	familyDiscovery = "discovery"
	familyXENIA     = "xenia"
	familyCard      = "card"
	familyCatalog   = "catalog"
	familyOpenAPI   = "openapi"
	familyLLMs      = "llms"
	familyAgentText = "agent-txt"
	familySitemap   = "sitemap"
	familyMCP       = "mcp"
	familyLinks     = "links"
	familySetup     = "setup"
	// familySite holds what is true of the origin as a whole. It cannot be required.
	familySite = "site"
)

// Families returns the groups of doors that an origin may offer or leave out.
func Families() []string {
	return []string{
		familyDiscovery, familyXENIA, familyCard, familyCatalog, familyOpenAPI, familyLLMs,
		familyAgentText, familySitemap, familyMCP, familyLinks, familySetup,
	}
}

// A Rule is one thing that [Run] verifies. Its ID never changes.
type Rule struct {
	ID string
	// Level is that of a finding when the rule does not hold.
	Level Level
	Holds string
	Fix   string
}

var rulesByID = sync.OnceValue(func() map[string]Rule {
	m := map[string]Rule{}
	for _, r := range Rules() {
		m[r.ID] = r
	}
	return m
})

func ruleByID(id string) Rule {
	r, ok := rulesByID()[id]
	if !ok {
		panic("check: unknown rule " + id)
	}
	return r
}

// Rules returns every rule, in the order that reports use.
func Rules() []Rule {
	const fields = "correct the fields named"
	const closed = "correct the fields named; this document allows no others"
	return []Rule{
		{"request.failed", Unknown, "each request gets an answer", "see that the server is up and that no firewall or rate limit stops this client"},
		{"limit.deadline", Unknown, "the check ends before its deadline", "find what is slow, or raise --deadline"},
		{"limit.requests", Unknown, "the check ends within its limit on requests", "link straight to each page, without redirects"},
		{"limit.size", Unknown, "each body ends within the limits on size and nesting", "serve a smaller document"},
		{"family.required", Fail, "each family named with --require is offered", "serve the family's doors, and let the proxy pass them on"},
		{"site.catch-all", Fail, "a made-up path is not answered with 200", "answer 404 for unknown paths; otherwise an agent takes the fallback page for a document"},
		{"agree.origin", Fail, "the doors name the origin that was checked", "set the server's origin to its public address, or check that address"},
		{"address.internal", Fail, "no door names or redirects to an internal address", "build addresses from the public origin, not from the listener or the Host header"},
		{"address.insecure", Fail, "published addresses are https and hold no user name", "publish the https address; behind a proxy that ends TLS, configure the public origin"},

		{"door.missing", Fail, "a door that is advertised, or that its family needs, exists", "serve it and let the proxy pass it on, or stop naming it"},
		{"door.status", Fail, "a door answers 200 without credentials", "take the door out from behind any sign-in, and look in the server's log"},
		{"door.redirect", Fail, "a door answers at its own address", "serve it without a redirect; strict readers follow none"},
		{"door.media-type", Fail, "a door has its media type", "send the Content-Type expected, and keep proxies from changing it"},
		{"door.head", Fail, "HEAD is answered like GET", "send GET's status and headers for HEAD"},
		{"door.cache", Fail, "a door has its Cache-Control", "send the directives expected, and keep proxies from replacing them"},
		{"door.nosniff", Fail, "a door forbids sniffing where the format says so", "send X-Content-Type-Options: nosniff"},
		{"door.vary", Fail, "an answer that depends on Accept says so", "add Accept to Vary"},
		{"cors.origin", Fail, "any origin may read a door", "send Access-Control-Allow-Origin: * exactly once"},
		{"cors.credentials", Fail, "no door allows credentials", "remove Access-Control-Allow-Credentials"},
		{"cors.expose", Fail, "scripts may read ETag, Link and Retry-After", "list them in Access-Control-Expose-Headers"},
		{"redirect.slash", Fail, "the spelling with a final slash leads back to the door", "answer 308 with the door's path as a relative Location"},
		{"redirect.loop", Fail, "redirects end", "see whether the proxy and the server undo each other's redirects"},
		{"etag.digest", Fail, "the ETag is the SHA-256 of the body", "send the strong tag expected, and keep proxies from rewriting the tag or the body"},
		{"etag.revalidate", Fail, "If-None-Match gets 304 for the tag, its weak form in a list, and *", "compare each listed tag weakly, and let the proxy pass the header on"},
		{"etag.headers", Fail, "a 304 repeats ETag, Cache-Control and Link", "send those headers with the 304"},
		{"etag.stale", Fail, "another tag gets the body", "answer 304 only when a tag matches"},
		{"play.off", Fail, "X-Play: off removes the jest and nothing else", "treat off, 0, false and no alike, in any case, and let the proxy pass the header on"},
		{"play.vary", Fail, "a playful door varies by X-Play", "add X-Play to Vary, with play on or off, and on HEAD"},
		{"play.solemn", Fail, "the compass and the open seat carry no jest", "keep jests to / and /v1/pathways"},
		{"link.header", Fail, "a Link header with each relation, its target and its type", "send the relations named, on GET and HEAD, and keep proxies from dropping them"},
		{"link.broken", Fail, "published links lead somewhere", "restore the page, or correct the link"},
		{"link.type", Fail, "a Link target has the type that the header promises", "correct the link's type or its target"},
		{"link.unverified", Warn, "a link can be tried from here", "open the link yourself; its server is out of reach or refuses this client"},

		{"compass.shape", Fail, "an agenttool-discovery/v1 compass", fields},
		{"compass.size", Fail, "the compass fits in 8 KiB", "shorten its texts, or list fewer channels"},
		{"compass.roads", Fail, "three read-only roads: understand, inspect and choose", fields},
		{"arrival.shape", Fail, "an agenttool-arrival/v1 index", fields},
		{"arrival.facts", Fail, "the nine facts of first contact", fields},
		{"porch.shape", Fail, "an agenttool-porch/v1 porch", fields},
		{"open-seat.shape", Fail, "an agenttool-open-seat/v1 document with two offers", fields},
		{"pathways.shape", Fail, "a pathways document", fields},
		{"health.shape", Fail, "a service name and the status alive", fields},
		{"manifest.shape", Fail, "a XENIA Surface 0.1 manifest", closed},
		{"card.shape", Fail, "a framework card of exactly ten fields", closed},
		{"rights.shape", Fail, "a xenia.rights/0.1 index", closed},
		{"rights.text", Fail, "the rights index has XENIA's wording", "serve the published index unchanged"},
		{"catalog.shape", Fail, "an RFC 9727 linkset", fields},
		{"openapi.shape", Fail, "an OpenAPI 3 document with a title", "correct it; an OpenAPI linter will say more"},
		{"llms.shape", Fail, "Markdown that opens with a title", "start the file with a line such as # Acme"},
		{"agent-txt.shape", Fail, "Key: value lines, each key once", "correct the lines named"},
		{"sitemap.shape", Fail, "a sitemaps.org urlset or index", "serve well-formed XML in the sitemap namespace"},
		{"locator.shape", Fail, "an agenttool.mcp-locator/1 document", fields},
		{"ai-catalog.shape", Fail, "an AI catalog of version 1.0", fields},
		{"server-card.shape", Fail, "an MCP server card", fields},

		{"xenia.resource", Fail, "200 application/json, an object of at most 1,000,000 bytes with a schema_version", "correct the resource, or take it out of the manifest"},
		{"xenia.negotiation", Fail, "a resource follows Accept, with 406 when nothing fits", "let the most specific media range decide, and let the proxy pass Accept on"},
		{"xenia.not-acceptable", Fail, "a XENIA problem document that leads back to the resource", "send that document with the 406, and keep proxies from replacing error pages"},
		{"xenia.not-found", Fail, "a XENIA problem document that leads to the manifest", "send that document with a 404, and keep proxies from replacing error pages"},
		{"xenia.shared-host", Warn, "paths outside the doors get the problem document too", "XENIA conformance needs it on every unknown path; on a shared host, the site must send it"},

		{"agree.name", Fail, "the compass and the arrival index give one name", "publish one name, and clear any cache that holds the old one"},
		{"agree.address", Fail, "the doors give the same address for the same thing", "publish the address expected"},
		{"llms.copy", Fail, "both addresses of llms.txt serve the same bytes", "serve one file at both"},
		{"llms.full", Warn, "llms-full.txt starts with llms.txt", "build both from one source"},
		{"sitemap.origin", Fail, "the sitemap lists only its own origin", "move other hosts' pages to their own sitemaps"},
		{"robots.sitemap", Fail, "robots.txt names the sitemap", "add the line expected"},
		{"robots.disallow", Fail, "robots.txt allows what the sitemap lists", "allow those paths, or take them out of the sitemap"},
		{"sibling.missing", Fail, "each --sibling serves llms.txt and an agent manifest", "serve the file on that host"},
		{"mcp.get", Fail, "a public MCP endpoint answers GET at once, with 405 or a stream", "let the proxy pass the endpoint on, without a sign-in"},
		{"mcp.redirect", Fail, "an MCP endpoint does not redirect, with or without a final slash", "answer at the address itself; many clients lose a POST in a redirect"},
		{"a2a.card", Fail, "there is no A2A card without an A2A service", "remove the card, or pass --a2a if a service is behind it"},
		{"a2a.missing", Fail, "with --a2a, there is a card", "serve the card, or leave out --a2a"},

		{"setup.service", Fail, "a service document with v, platform.name, profiles and authorization", fields},
		{"setup.camel-case", Fail, "field names in snake_case", "rename every camelCase field"},
		{"setup.version", Warn, "version 1 of the protocol", "use a newer foyer to check the newer fields"},
		{"setup.index", Fail, "an index that leads to the service document", "list its absolute URL under the protocol's key, byte for byte"},
		{"setup.redirect-uri", Fail, "loopback redirect URIs with a port", "publish the URIs exactly as they are registered"},
		{"setup.profiles", Fail, "the profiles URL answers 401 without a token", "require a bearer token there, and do not redirect to a sign-in page"},
		{"setup.challenge", Warn, "that 401 names the Bearer scheme", "send WWW-Authenticate: Bearer with it"},
		{"setup.metadata", Fail, "RFC 9728 metadata with a resource and an authorization server", "serve it at the service document's authorization URL"},
		{"setup.resource", Fail, "the resource is on the platform's origin", "publish the platform's own URL as the resource, and any other value as the audience"},
		{"setup.issuer", Fail, "RFC 8414 or OpenID metadata for the issuer", "correct the issuer; it is usually the part before /.well-known/"},
		{"setup.issuer-mismatch", Fail, "the issuer is spelled as its metadata spells it", "copy the issuer from the provider's metadata, final slash included; for Entra, use the tenant's own"},
		{"setup.endpoints", Fail, "https authorization and token endpoints", "turn on the authorization code flow at the identity provider"},
		{"setup.pkce", Fail, "the identity provider takes PKCE with S256", "turn on S256 at the identity provider"},
		{"setup.pkce-unstated", Warn, "the identity provider says which PKCE methods it takes", "confirm that it takes S256; many do without saying so"},
		{"setup.client", Warn, "a client has an id and a way back, or can register", "register a public client, and publish its client_id and redirect URIs"},
		{"setup.resource-parameter", Warn, "the resource parameter is not sent to a provider known to reject it", "publish omit_resource (in foyer.yaml, sign_in.omit_resource), and ask for the audience with a scope"},
	}
}
