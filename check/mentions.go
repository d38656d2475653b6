package check

import (
	"net/http"
	"slices"
	"strings"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
)

// A use says what a mentioned address is for, and so how it is tried.
type use int

const (
	page     use = iota // should answer GET
	listing             // a page among many, which may be sampled
	endpoint            // speaks MCP
	card                // an MCP server card
	name                // only names something, such as the base of an API
)

// A mention is an address that a door publishes.
type mention struct {
	url       string
	by        *door
	use       use
	mediaType string // promised by a Link header
}

// agentKeys maps the keys of agent.txt that name a door to its path.
func agentKeys() map[string]string {
	return map[string]string{
		"arrival-index": doors.PathArrival, "xenia-surface": doors.PathManifest, "discovery": doors.PathCompass,
		"porch": doors.PathPorch, "open-seat": doors.PathOpenSeat, "pathways": doors.PathPathways,
		"kingdom-framework": doors.PathCard, "api-catalog": doors.PathCatalog, "mcp-server-card": doors.PathLocator,
		"mcp-endpoint": doors.PathMCP, "mcp-knowledge-endpoint": doors.PathMCPCanon, "agent-setup": asp.ServicePath,
		"canon": "", "mcp-knowledge-guide": "", "llms-sitemap": "",
	}
}

// firstWord drops the remark that may follow a URL in agent.txt.
func firstWord(value string) string {
	word, _, _ := strings.Cut(value, " ")
	return word
}

// isMCP reports whether an address looks like that of an MCP endpoint.
func isMCP(url string) bool {
	_, path := split(url)
	return path == "/mcp" || slices.Contains([]string{doors.PathMCP, doors.PathMCPCanon, doors.PathMCPRooms}, path) ||
		strings.HasPrefix(path, doors.PathMCPAgents) && !strings.HasSuffix(path, doors.ServerCardSuffix)
}

// mentions returns the addresses that d publishes, in its header and its body.
// Those that only cite a standard are left out.
func (d *door) mentions() []mention {
	var all []mention
	for _, l := range d.relations() {
		all = append(all, mention{l.url, d, page, l.mediaType})
	}
	if !d.found {
		return all
	}
	add := func(u use, refs ...string) {
		for _, ref := range refs {
			url := resolve(d.URL, ref)
			if ref == "" || strings.ContainsAny(ref, "{}") || !strings.HasPrefix(url, "http") {
				continue
			}
			m := mention{url: url, by: d, use: u}
			if u != card && isMCP(url) {
				m.use = endpoint
			}
			all = append(all, m)
		}
	}
	verbs := func(verbs []doors.Verb) {
		for _, v := range verbs {
			if v.Method == http.MethodGet && !strings.Contains(v.Path, "/:") {
				add(page, v.Path)
			}
		}
	}
	switch doc := d.doc.(type) {
	case *doors.Compass:
		add(page, doc.Canonical, doc.Standards.Doctrine)
		for _, road := range doc.Roads {
			add(page, road.Href)
		}
		for _, c := range doc.Channels {
			add(page, c.Href)
		}
	case *doors.Arrival:
		add(page, doc.Endpoints...)
		add(page, doc.FirstContact.Href, doc.MCP.ExperimentalLocator)
		add(endpoint, doc.MCP.KnowledgeEndpoint, doc.MCP.Endpoint)
		for _, l := range doc.Links {
			add(page, l.Href)
		}
	case *doors.Porch:
		verbs(doc.Verbs)
		for _, way := range doc.FirstOrientation.Doors {
			if way.Path != nil {
				add(page, *way.Path)
			}
		}
		for _, way := range doc.Doors {
			if way.Href != nil {
				add(page, *way.Href)
			}
		}
	case *doors.OpenSeat:
		for _, o := range doc.Offers {
			add(page, o.Href, o.Documentation)
			add(endpoint, o.Endpoint)
		}
	case *doors.Pathways:
		verbs(doc.Verbs)
		add(page, doc.FirstSuccess.Tutorial.HumanURL, doc.FirstSuccess.Tutorial.MachineURL)
	case *doors.Manifest:
		add(page, doc.Documentation)
		for _, r := range doc.Resources {
			add(page, r.Href)
		}
	case *doors.Catalog:
		for _, c := range doc.Linkset {
			for _, t := range slices.Concat(c.Item, c.Payment) {
				add(name, t.Href)
			}
			for _, t := range slices.Concat(c.ServiceDesc, c.ServiceDoc, c.ServiceMeta, c.Status, c.Related, c.Alternate) {
				add(page, t.Href)
			}
		}
	case *doors.Locator:
		add(endpoint, doc.KnowledgeEndpoint, doc.Endpoint)
		add(page, doc.DocumentationURL)
	case *doors.AICatalog:
		for _, e := range doc.Entries {
			if e.Type == doors.TypeServerCard {
				add(card, e.URL)
			} else {
				add(page, e.URL)
			}
		}
	case *doors.AgentText:
		keys := agentKeys()
		for _, f := range *doc {
			switch path, known := keys[strings.ToLower(f.Key)]; {
			case path == doors.PathMCP, path == doors.PathMCPCanon:
				add(endpoint, firstWord(f.Value))
			case known:
				add(page, firstWord(f.Value))
			case originOf(firstWord(f.Value)) != "":
				add(name, firstWord(f.Value))
			}
		}
	case *llmsText:
		for _, l := range doc.links {
			add(listing, l.URL)
		}
	case *robotsText:
		add(page, doc.sitemaps...)
	case *sitemap:
		for _, loc := range doc.urls {
			if originOf(loc) != "" {
				add(listing, loc)
			}
		}
	case *asp.Index:
		add(name, doc.Services[asp.Rel].Href)
	}
	return all
}
