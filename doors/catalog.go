package doors

import (
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/keyerr"
)

// A Catalog is the RFC 9727 linkset at [PathCatalog].
type Catalog struct {
	Linkset []Context `json:"linkset" items:"1,64"`
}

// A Context holds the links that start at one anchor.
type Context struct {
	Anchor      string   `json:"anchor" as:"url"`
	Item        []Target `json:"item,omitempty" items:"1,128"`
	ServiceDesc []Target `json:"service-desc,omitempty" items:"1,128"`
	ServiceDoc  []Target `json:"service-doc,omitempty" items:"1,128"`
	ServiceMeta []Target `json:"service-meta,omitempty" items:"1,128"`
	Status      []Target `json:"status,omitempty" items:"1,128"`
	Related     []Target `json:"related,omitempty" items:"1,128"`
	Alternate   []Target `json:"alternate,omitempty" items:"1,128"`
	Payment     []Target `json:"payment,omitempty" items:"1,128"`
}

// A Target is where a link leads.
type Target struct {
	Href  string `json:"href" as:"url"`
	Type  string `json:"type,omitempty"`
	Title string `json:"title,omitempty"`
}

func (c *Catalog) rules(errs *keyerr.List) {
	if !slices.ContainsFunc(c.Linkset, func(x Context) bool { return strings.HasSuffix(x.Anchor, PathCatalog) }) {
		errs.Add(keyerr.At("linkset"), "has no context anchored at %s", PathCatalog)
	}
}

// A Locator is AgentTool's experimental pointer to the MCP endpoints, at
// [PathLocator]. It is not a [ServerCard].
type Locator struct {
	CompatibilityProfile string       `json:"compatibilityProfile" is:"agenttool.mcp-locator/1"`
	Standard             bool         `json:"standard" is:"false"`
	Name                 string       `json:"name"`
	Version              string       `json:"version"`
	ProtocolVersion      string       `json:"protocolVersion" is:"2025-11-25"`
	Endpoint             string       `json:"endpoint" as:"url"`
	KnowledgeEndpoint    string       `json:"knowledgeEndpoint" as:"url"`
	Transport            string       `json:"transport"`
	Capabilities         Capabilities `json:"capabilities"`
	Authentication       string       `json:"authentication"`
	DiscoveryStatus      string       `json:"discoveryStatus"`
	Instructions         string       `json:"instructions"`
	DocumentationURL     string       `json:"documentationUrl" as:"url"`
}

// Capabilities are those of an MCP server whose lists never change.
type Capabilities struct {
	Resources struct {
		Subscribe   bool `json:"subscribe" is:"false"`
		ListChanged bool `json:"listChanged" is:"false"`
	} `json:"resources"`
	Tools struct {
		ListChanged bool `json:"listChanged" is:"false"`
	} `json:"tools"`
}

// A ServerCard describes one MCP endpoint, as in the Server Card extension
// (SEP-2127, July 2026).
type ServerCard struct {
	Schema      string   `json:"$schema" is:"https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json"`
	Name        string   `json:"name" as:"server"`
	Version     string   `json:"version"`
	Description string   `json:"description" max:"100"`
	Title       string   `json:"title,omitempty"`
	WebsiteURL  string   `json:"websiteUrl,omitempty" as:"url"`
	Remotes     []Remote `json:"remotes,omitempty"`
}

// A Remote is an address of a [ServerCard]'s server.
type Remote struct {
	Type     string   `json:"type" in:"streamable-http|sse"`
	URL      string   `json:"url"`
	Versions []string `json:"supportedProtocolVersions,omitempty"`
}

// An AICatalog lists a host's server cards, at [PathAICatalog].
type AICatalog struct {
	SpecVersion string           `json:"specVersion" is:"1.0"`
	Entries     []AICatalogEntry `json:"entries"`
}

// An AICatalogEntry points at one card.
type AICatalogEntry struct {
	Identifier string `json:"identifier"`
	Type       string `json:"type"`
	URL        string `json:"url,omitempty" as:"url"`
}
