package doors

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// The paths of the doors.
const (
	PathCompass       = "/public/discovery"
	PathArrival       = "/.well-known"
	PathPorch         = "/public/porch"
	PathOpenSeat      = "/public/open-seat"
	PathRulebook      = "/public/play/party-telephone"
	PathPathways      = "/v1/pathways"
	PathManifest      = "/.well-known/agent.json"
	PathCard          = "/public/kingdom/framework"
	PathRights        = "/public/xenia/rights"
	PathCatalog       = "/.well-known/api-catalog"
	PathOpenAPI       = "/v1/openapi.json"
	PathLLMs          = "/llms.txt"
	PathLLMsWellKnown = "/.well-known/llms.txt"
	PathLLMsFull      = "/llms-full.txt"
	PathAgentText     = "/.well-known/agent.txt"
	PathRobots        = "/robots.txt"
	PathSitemap       = "/sitemap.xml"
	PathLocator       = "/.well-known/mcp/server-card.json"
	PathAICatalog     = "/.well-known/ai-catalog.json"
	PathHealth        = "/health"
	PathCanon         = "/v1/canon"
	PathMCP           = "/v1/mcp"
	PathMCPCanon      = "/v1/mcp/canon"
	PathMCPRooms      = "/v1/mcp/rooms"
	PathMCPAgents     = "/v1/mcp/agents/" // followed by a DID, percent-encoded as one segment

	// PathA2ACard must be a 404 unless an A2A service can be called.
	PathA2ACard = "/.well-known/agent-card.json"
	// ServerCardSuffix turns an MCP endpoint's path into that of its [ServerCard].
	ServerCardSuffix = "/server-card"
)

// Media types, without parameters.
const (
	TypeCompass    = "application/vnd.agenttool.discovery+json"
	TypeOpenSeat   = "application/vnd.agenttool.open-seat+json"
	TypeCatalog    = "application/linkset+json"
	TypeProblem    = "application/problem+json"
	TypeServerCard = "application/mcp-server-card+json"
	TypeAICatalog  = "application/ai-catalog+json"
	TypeAgentText  = "text/agent"
	TypeJSON       = "application/json"
	TypeXML        = "application/xml"
	TypeHTML       = "text/html"
	TypeText       = "text/plain"
	TypeMarkdown   = "text/markdown"
)

// CatalogProfile is the profile parameter of the catalog's media type.
const CatalogProfile = "https://www.rfc-editor.org/info/rfc9727"

// The MCP resources that carry the same bytes as a door.
const (
	ResourceCompass  = "agenttool://discovery"
	ResourceOpenSeat = "agenttool://open-seat"
)

// Size limits, in bytes.
const (
	MaxCompassBytes  = 8 << 10
	MaxManifestBytes = 64 << 10 // also of a [Problem]
)

// A Relation is one member of the Link header that doors send.
type Relation struct {
	Rel  string
	Path string // empty for the documentation, which may be anywhere
	Type string
}

// Relations returns the six relations of the Link header, in order.
func Relations() []Relation {
	return []Relation{
		{"service-meta", PathCompass, TypeCompass},
		{"api-catalog", PathCatalog, TypeCatalog},
		{"service-desc", PathOpenAPI, TypeJSON},
		{"service-doc", "", TypeHTML},
		{"describedby", PathAgentText, TypeAgentText},
		{"status", PathHealth, TypeJSON},
	}
}

// ETag returns the entity tag of a body, quotes included.
func ETag(body []byte) string {
	sum := sha256.Sum256(body)
	return `"sha256-` + hex.EncodeToString(sum[:]) + `"`
}

// Playful reports whether the value of an X-Play header leaves play on.
func Playful(header string) bool {
	switch strings.ToLower(strings.TrimSpace(header)) {
	case "off", "0", "false", "no":
		return false
	}
	return true
}

// Quality returns the weight, from 0 to 1, that the lines of an Accept or
// Accept-Encoding header give to offer. The most specific match decides, and
// with none the weight is 0.
func Quality(header []string, offer string) float64 {
	best, quality := 0, 0.0
	for _, line := range header {
		for item := range strings.SplitSeq(line, ",") {
			name, params, _ := strings.Cut(item, ";")
			if rank := specificity(strings.TrimSpace(name), offer); rank > best {
				best, quality = rank, weight(params)
			}
		}
	}
	return quality
}

func specificity(name, offer string) int {
	group, _, _ := strings.Cut(offer, "/")
	prefix, wild := strings.CutSuffix(name, "/*")
	switch {
	case strings.EqualFold(name, offer):
		return 3
	case wild && strings.EqualFold(prefix, group):
		return 2
	case name == "*/*" || name == "*":
		return 1
	}
	return 0
}

func weight(params string) float64 {
	for param := range strings.SplitSeq(params, ";") {
		if key, value, _ := strings.Cut(strings.TrimSpace(param), "="); key == "q" || key == "Q" {
			if q, err := strconv.ParseFloat(value, 64); err == nil && q >= 0 && q <= 1 {
				return q
			}
			return 0
		}
	}
	return 1
}
