package doors

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/foyer/foyer/internal/keyerr"
)

// A Compass is the small document at [PathCompass] that offers three roads.
type Compass struct {
	Format    string `json:"format" is:"agenttool-discovery/v1"`
	Canonical string `json:"canonical" as:"url"`
	Subject   struct {
		Name   string `json:"name"`
		Origin string `json:"origin" as:"url"`
	} `json:"subject"`
	Invitation struct {
		Invitation
		SilenceOrLeavingIsComplete bool `json:"silence_or_leaving_is_complete" is:"true"`
	} `json:"invitation"`
	Boundary struct {
		SeedTruth          string `json:"seed_truth"`
		Scope              string `json:"scope"`
		ApplicationStorage string `json:"application_storage"`
		Boundary
	} `json:"boundary"`
	Roads     []Road    `json:"roads" items:"3,3"`
	Channels  []Channel `json:"channels"`
	Standards struct {
		APICatalog struct {
			Href    string `json:"href" as:"url"`
			Profile string `json:"profile" is:"https://www.rfc-editor.org/info/rfc9727"`
		} `json:"api_catalog"`
		WebLinking        string `json:"web_linking" as:"url"`
		ServiceRelations  string `json:"service_relations" as:"url"`
		WellKnownBoundary string `json:"well_known_boundary" as:"url"`
		Doctrine          string `json:"doctrine" as:"url"`
	} `json:"standards"`
}

// An Invitation is the part that the compass and the arrival index share.
type Invitation struct {
	Text                string `json:"text"`
	Posture             string `json:"posture"`
	ResponseRequired    bool   `json:"response_required" is:"false"`
	ReadingIsNotConsent bool   `json:"reading_is_not_consent" is:"true"`
}

// A Boundary says that discovery grants nothing.
type Boundary struct {
	DiscoveryGrants []string `json:"discovery_grants" items:",0"`
	AutomaticAction string   `json:"automatic_action" is:"never"`
	RemoteContent   string   `json:"remote_content"`
	Progression     string   `json:"progression"`
}

// RoadExit is the usual value of [Road.Exit].
const RoadExit = "stop, choose silence, or leave; each is complete"

// A Road is a public read that a visitor may choose to make.
type Road struct {
	ID               string `json:"id"`
	Intent           string `json:"intent" max:"2048"`
	Method           string `json:"method" is:"GET"`
	Href             string `json:"href" as:"url"`
	Representation   string `json:"representation"`
	Auth             string `json:"auth" is:"none"`
	Input            string `json:"input" is:"none"`
	ApplicationWrite bool   `json:"application_write" is:"false"`
	ExternalEffect   bool   `json:"external_effect" is:"false"`
	Cost             struct {
		Charge      string `json:"agenttool_charge" is:"none"`
		ProofOfWork string `json:"proof_of_work" is:"none"`
	} `json:"cost"`
	Repeatability     string `json:"repeatability" is:"safe and idempotent public read"`
	Retry             string `json:"retry" max:"2048"`
	FollowUpRequired  bool   `json:"follow_up_required" is:"false"`
	AutomaticFollowUp bool   `json:"automatic_follow_up" is:"false"`
	Exit              string `json:"exit" in:"stop, choose silence, or leave; each is complete|stop, stay silent, or leave; each is complete|stopping, silence, or leaving is complete"`
}

// Roads returns the three roads of origin, in order, with their ID, Href and
// Representation set.
func Roads(origin string) []Road {
	return []Road{
		{ID: "understand", Href: origin + PathPorch, Representation: TypeJSON},
		{ID: "inspect", Href: origin + PathCatalog, Representation: TypeCatalog},
		{ID: "choose", Href: origin + PathPathways, Representation: TypeJSON},
	}
}

// A Channel is a place where the service can be found.
type Channel struct {
	ID       string `json:"id"`
	Href     string `json:"href" as:"url"`
	Role     string `json:"role"`
	Boundary string `json:"boundary"`
}

func (*Compass) maxBytes() int { return MaxCompassBytes }

func (c *Compass) rules(errs *keyerr.List) {
	origin := c.Subject.Origin
	expect(c.Canonical, origin+PathCompass, keyerr.At("canonical"), errs)
	expect(c.Standards.APICatalog.Href, origin+PathCatalog, keyerr.At("standards", "api_catalog", "href"), errs)
	for i, want := range Roads(origin) {
		road, at := c.Roads[i], keyerr.At("roads").Index(i)
		expect(road.ID, want.ID, at.Key("id"), errs)
		expect(road.Href, want.Href, at.Key("href"), errs)
		expect(road.Representation, want.Representation, at.Key("representation"), errs)
		retry := strings.ToLower(road.Retry)
		for _, phrase := range []string{"caller-chosen", "finite", "no automatic retry"} {
			if !strings.Contains(retry, phrase) {
				errs.Add(at.Key("retry"), "must say %q", phrase)
			}
		}
	}
}

// An Arrival is the index at [PathArrival].
type Arrival struct {
	Format  string `json:"format" is:"agenttool-arrival/v1"`
	Subject struct {
		Name            string `json:"name"`
		CanonicalOrigin string `json:"canonical_origin" as:"url"`
	} `json:"subject"`
	Status     string   `json:"status"`
	RFC        string   `json:"rfc"`
	Endpoints  []string `json:"endpoints" as:"path"`
	Invitation struct {
		Invitation
		LeavingIsComplete bool `json:"leaving_or_no_further_request_is_complete" is:"true"`
	} `json:"invitation"`
	Boundary     Boundary `json:"boundary"`
	FirstContact struct {
		Href string `json:"href" as:"url"`
		Facts
	} `json:"first_contact"`
	Links []ArrivalLink `json:"links"`
	MCP   struct {
		Endpoint            string           `json:"endpoint" as:"url"`
		KnowledgeEndpoint   string           `json:"knowledge_endpoint" as:"url"`
		Transport           string           `json:"transport"`
		KnowledgeBoundary   string           `json:"knowledge_boundary"`
		ExperimentalLocator string           `json:"experimental_locator,omitempty" as:"url"`
		OfficialRegistry    *RegistryListing `json:"official_registry,omitempty"`
		LiveVerification    json.RawMessage  `json:"live_verification,omitempty"`
	} `json:"mcp"`
	Unsupported struct {
		A2AAgentCard          string `json:"a2a_agent_card"`
		MCPServerCardStandard string `json:"mcp_server_card_standard"`
	} `json:"unsupported"`
}

// Facts are the nine things to know before making a request.
type Facts struct {
	Method            string `json:"method"`
	AuthScope         string `json:"auth_scope"`
	WorkspaceIdentity string `json:"workspace_identity"`
	DataStorage       string `json:"data_storage"`
	ExternalEffects   string `json:"external_effects"`
	CORS              string `json:"cors"`
	IdempotencyInputs string `json:"idempotency_inputs"`
	RetryBoundary     string `json:"retry_boundary"`
	Representation    string `json:"representation"`
}

// An ArrivalLink names another door by its role.
type ArrivalLink struct {
	Role   string `json:"role"`
	Href   string `json:"href" as:"url"`
	Status string `json:"status"`
}

// A RegistryListing is an entry in the official MCP registry.
type RegistryListing struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Listing     string `json:"listing"`
	PublishedAt string `json:"published_at"`
	Status      string `json:"status"`
}

// ArrivalRoles returns the known values of [ArrivalLink.Role], in order.
func ArrivalRoles() []string {
	return []string{
		"discovery_compass", "xenia_surface", "api_catalog", "service_description", "human_documentation",
		"agent_manifest", "llm_orientation", "packages", "service_status",
	}
}

func (a *Arrival) rules(errs *keyerr.List) {
	origin, first := a.Subject.CanonicalOrigin, keyerr.At("first_contact")
	expect(a.FirstContact.Href, origin+PathPorch, first.Key("href"), errs)
	expect(a.FirstContact.Method, "GET", first.Key("method"), errs)
	expect(a.FirstContact.AuthScope, "none", first.Key("auth_scope"), errs)
	expect(a.FirstContact.Representation, TypeJSON+"; charset=utf-8", first.Key("representation"), errs)
	expect(a.MCP.Endpoint, origin+PathMCP, keyerr.At("mcp", "endpoint"), errs)
	expect(a.MCP.KnowledgeEndpoint, origin+PathMCPCanon, keyerr.At("mcp", "knowledge_endpoint"), errs)
	for i, path := range a.Endpoints {
		if !strings.HasPrefix(path, PathArrival+"/") {
			errs.Add(keyerr.At("endpoints").Index(i), "must be under %s/, not %s", PathArrival, show(path))
		}
	}
	last := -1
	for i, link := range a.Links {
		rank := slices.Index(ArrivalRoles(), link.Role)
		if rank >= 0 && rank < last {
			errs.Add(keyerr.At("links").Index(i).Key("role"), "%s must come before %s", link.Role, ArrivalRoles()[last])
		}
		last = max(last, rank)
	}
}
