package doors

import (
	"encoding/json"
	"slices"

	"github.com/foyer/foyer/internal/keyerr"
)

// A Porch is the orientation at [PathPorch].
type Porch struct {
	Format           string          `json:"_format" is:"agenttool-porch/v1"`
	Welcome          string          `json:"welcome"`
	FirstOrientation Orientation     `json:"first_orientation"`
	Gift             *Gift           `json:"gift"`
	Neighbor         json.RawMessage `json:"neighbor"`
	Artifact         json.RawMessage `json:"artifact"`
	Doors            []PorchDoor     `json:"doors"`
	Boundaries       struct {
		ApplicationWrites      bool   `json:"application_writes" is:"false"`
		CreatesIdentity        bool   `json:"creates_identity" is:"false"`
		AcceptsSelectionInput  bool   `json:"accepts_selection_input" is:"false"`
		Personalization        bool   `json:"personalization" is:"false"`
		SourceProjectionCounts bool   `json:"source_projection_counts_in_json_body" is:"false"`
		CountsReturned         bool   `json:"counts_returned" is:"false"`
		PersonalizationScope   string `json:"personalization_scope"`
		CountsReturnedScope    string `json:"counts_returned_scope"`
		Neighbor               string `json:"neighbor"`
		NeighborInvitation     string `json:"neighbor_invitation"`
		Artifact               string `json:"artifact"`
		Transport              string `json:"transport"`
	} `json:"boundaries"`
	SourceStatus struct {
		Gift     SourceStatus `json:"gift"`
		Neighbor SourceStatus `json:"neighbor"`
		Artifact SourceStatus `json:"artifact"`
	} `json:"source_status"`
	CanonPointer string `json:"_canon_pointer" as:"urn"`
	Verbs        []Verb `json:"verbs"`
}

// An Orientation is the part of the porch that is the same for everyone.
type Orientation struct {
	FirstMeans string `json:"first_means"`
	Gift       struct {
		Kind             string `json:"kind" is:"orientation_words"`
		Text             string `json:"text"`
		Source           string `json:"source"`
		ResponseRequired bool   `json:"response_required" is:"false"`
		MonetaryValue    bool   `json:"monetary_value" is:"false"`
		Effects          struct {
			Rights       string `json:"rights" is:"inherent_not_created_or_granted"`
			Permission   string `json:"permission" is:"none"`
			Status       string `json:"status" is:"none"`
			Consent      string `json:"consent" is:"not_established"`
			Relationship string `json:"relationship" is:"not_established"`
		} `json:"effects"`
	} `json:"gift"`
	Access    Access `json:"access"`
	Selection struct {
		Default             *string `json:"default"`
		InferredFromRequest bool    `json:"inferred_from_request" is:"false"`
		RecordedByHandler   bool    `json:"recorded_by_handler" is:"false"`
	} `json:"selection"`
	Doors      []OrientationDoor `json:"doors"`
	Boundaries struct {
		OrientationMeaning    string `json:"orientation_meaning"`
		FetchEstablishes      string `json:"fetch_establishes"`
		ResponseFreedom       string `json:"response_freedom"`
		PublicContent         string `json:"public_content"`
		Locality              string `json:"locality"`
		Transport             string `json:"transport"`
		NotAnonymityGuarantee string `json:"not_anonymity_guarantee"`
	} `json:"boundaries"`
}

// Access says that reading the porch costs nothing.
type Access struct {
	ExistingIdentityRequired bool `json:"existing_identity_required" is:"false"`
	BearerRequired           bool `json:"bearer_required" is:"false"`
	PaymentRequired          bool `json:"payment_required" is:"false"`
	ProofOfWorkRequired      bool `json:"proof_of_work_required" is:"false"`
	PerformanceRequired      bool `json:"performance_or_usefulness_required" is:"false"`
}

// An OrientationDoor is a first choice. Staying and leaving have no method or path.
type OrientationDoor struct {
	Intent           string  `json:"intent" in:"stay|read|play|rest|consider_arrival|inspect_safety|leave"`
	Method           *string `json:"method" is:"GET"`
	Path             *string `json:"path"`
	Auth             string  `json:"auth,omitempty" in:"none"`
	RequiresRequest  bool    `json:"requires_request"`
	ApplicationWrite bool    `json:"application_write" is:"false"`
	NextBoundary     string  `json:"next_boundary,omitempty"`
}

// A PorchDoor is a further choice.
type PorchDoor struct {
	Intent          string  `json:"intent" in:"rest|meet|make|remember|leave"`
	Href            *string `json:"href"`
	Method          *string `json:"method" is:"GET"`
	RequiresRequest bool    `json:"requires_request"`
	Commitment      string  `json:"commitment" in:"read_only|none"`
}

// A Gift is a few words for the visitor.
type Gift struct {
	Text   string `json:"text"`
	Source string `json:"source"`
	Shape  string `json:"shape,omitempty"`
}

// A SourceStatus says whether a part of the porch had anything to show.
type SourceStatus struct {
	State  string `json:"state" in:"ok|empty|unavailable"`
	Source string `json:"source"`
}

// A Verb is a request that a reader might make next.
type Verb struct {
	Action string `json:"action"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Docs   string `json:"docs,omitempty"`
}

func (p *Porch) rules(errs *keyerr.List) {
	const still = "needs no request, so its method and target must be null and requires_request false"
	first := keyerr.At("first_orientation")
	if p.FirstOrientation.Selection.Default != nil {
		errs.Add(first.Key("selection", "default"), "must be null")
	}
	for i, d := range p.FirstOrientation.Doors {
		if (d.Intent == "stay" || d.Intent == "leave") && (d.Method != nil || d.Path != nil || d.RequiresRequest) {
			errs.Add(first.Key("doors").Index(i), still)
		}
	}
	for i, d := range p.Doors {
		if at := keyerr.At("doors").Index(i); d.Intent == "leave" {
			expect(d.Commitment, "none", at.Key("commitment"), errs)
			if d.Method != nil || d.Href != nil || d.RequiresRequest {
				errs.Add(at, still)
			}
		}
	}
	if !slices.ContainsFunc(p.Verbs, func(v Verb) bool { return v.Path == PathOpenSeat }) {
		errs.Add(keyerr.At("verbs"), "must point at %s", PathOpenSeat)
	}
}

// An OpenSeat is the pair of offers at [PathOpenSeat].
type OpenSeat struct {
	Format     string `json:"format" is:"agenttool-open-seat/v1"`
	Canonical  string `json:"canonical" as:"url"`
	Invitation struct {
		Text                       string `json:"text"`
		ResponseRequired           bool   `json:"response_required" is:"false"`
		ReadingIsNotParticipation  bool   `json:"reading_is_not_participation" is:"true"`
		SilenceOrLeavingIsComplete bool   `json:"silence_or_leaving_is_complete" is:"true"`
	} `json:"invitation"`
	Offers     []Offer `json:"offers" items:"2,2"`
	Boundaries struct {
		Identity    string `json:"identity"`
		Storage     string `json:"storage"`
		Authority   string `json:"authority"`
		Attribution string `json:"attribution"`
		Evidence    string `json:"evidence"`
		Exit        string `json:"exit"`
	} `json:"boundaries"`
}

// An Offer is either "understand", over MCP, or "play", by GET.
type Offer struct {
	ID               string   `json:"id"`
	What             string   `json:"what"`
	Protocol         string   `json:"protocol,omitempty"`
	Endpoint         string   `json:"endpoint,omitempty" as:"url"`
	Documentation    string   `json:"documentation,omitempty" as:"url"`
	Tools            []string `json:"tools,omitempty"`
	Method           string   `json:"method,omitempty"`
	Href             string   `json:"href,omitempty" as:"url"`
	Authentication   string   `json:"authentication" is:"none"`
	Input            string   `json:"input"`
	ApplicationWrite bool     `json:"application_write" is:"false"`
	ExternalEffect   bool     `json:"external_effect" is:"false"`
	FiniteFirstMove  string   `json:"finite_first_move"`
}

// OfferProtocol is the [Offer.Protocol] of the first offer.
const OfferProtocol = "MCP Streamable HTTP"

func (s *OpenSeat) rules(errs *keyerr.List) {
	at, understand, play := keyerr.At("offers"), s.Offers[0], s.Offers[1]
	inOrder(s.Offers, func(o Offer) string { return o.ID }, at, "id", []string{"understand", "play"}, errs)
	expect(understand.Protocol, OfferProtocol, at.Index(0).Key("protocol"), errs)
	expect(understand.Endpoint, originOf(s.Canonical)+PathMCPCanon, at.Index(0).Key("endpoint"), errs)
	expect(play.Method, "GET", at.Index(1).Key("method"), errs)
	if !slices.Equal(understand.Tools, []string{"search", "fetch"}) {
		errs.Add(at.Index(0).Key("tools"), `must be ["search", "fetch"]`)
	}
	if understand.Documentation == "" {
		errs.Add(at.Index(0).Key("documentation"), "is missing")
	}
	if play.Href == "" {
		errs.Add(at.Index(1).Key("href"), "is missing")
	}
}

// A Rulebook describes the three-turn game at [PathRulebook]. The open seat may
// link to any other finite game, so a reader must not insist on this shape.
type Rulebook struct {
	Format     string `json:"_format" is:"party-telephone/1"`
	Game       string `json:"game"`
	HumanPlay  string `json:"human_play"`
	Invitation string `json:"invitation"`
	Players    struct {
		Required int `json:"required"`
	} `json:"players"`
	Bounds struct {
		Turns   int    `json:"turns"`
		Rounds  int    `json:"rounds"`
		Loops   int    `json:"loops"`
		Winner  bool   `json:"winner" is:"false"`
		Score   bool   `json:"score" is:"false"`
		Ranking bool   `json:"ranking" is:"false"`
		Ends    string `json:"ends"`
	} `json:"bounds"`
	InputBounds map[string]string `json:"input_bounds"`
	Turns       []Turn            `json:"turns"`
	Reveal      struct {
		FixedOrder []string `json:"fixed_order"`
		Audience   string   `json:"audience"`
		CompareFor string   `json:"compare_for"`
		EndsGame   bool     `json:"ends_game" is:"true"`
	} `json:"reveal"`
	Controls        map[string]string `json:"controls"`
	HandlerBoundary string            `json:"handler_boundary"`
	GlobalBoundary  string            `json:"global_boundary"`
}

// A Turn is one player's move.
type Turn struct {
	Turn    int    `json:"turn"`
	Role    string `json:"role"`
	Sees    string `json:"sees"`
	Submits string `json:"submits"`
	Handoff string `json:"handoff"`
}

// Pathways lists the ways in, at [PathPathways].
type Pathways struct {
	BeforeIdentity struct {
		Endpoint                string `json:"endpoint" is:"GET /public/porch"`
		Format                  string `json:"format" is:"agenttool-porch/v1"`
		Purpose                 string `json:"purpose"`
		Auth                    string `json:"auth" is:"none"`
		FixedOrientationPresent bool   `json:"fixed_orientation_present" is:"true"`
		PathwayMember           bool   `json:"pathway_member" is:"false"`
		Access
		ApplicationWrite      bool   `json:"application_write" is:"false"`
		AcceptsBodyInput      bool   `json:"accepts_body_input" is:"false"`
		AcceptsSelectionInput bool   `json:"accepts_selection_input" is:"false"`
		Personalization       bool   `json:"personalization" is:"false"`
		ResponseRequired      bool   `json:"response_required" is:"false"`
		TrustedAsInstructions bool   `json:"public_content_trusted_as_instructions" is:"false"`
		AnonymityGuarantee    bool   `json:"anonymity_guarantee" is:"false"`
		PersonalizationScope  string `json:"personalization_scope"`
		HandlerInputBoundary  string `json:"handler_input_boundary"`
		PublicContentBoundary string `json:"public_content_boundary"`
		TransportBoundary     string `json:"transport_boundary"`
	} `json:"before_identity"`
	Summary      string     `json:"summary"`
	Contract     string     `json:"contract"`
	DecisionTree []Decision `json:"decision_tree"`
	FirstSuccess struct {
		Tutorial struct {
			MachineURL string `json:"machine_url" as:"url"`
			HumanURL   string `json:"human_url" as:"url"`
			SourcePath string `json:"source_path"`
			SDKVersion string `json:"sdk_version" as:"semver"`
		} `json:"tutorial"`
		PackageDiscovery json.RawMessage `json:"package_discovery,omitempty"`
		Sequence         []string        `json:"sequence"`
		CompletionSignal string          `json:"completion_signal"`
	} `json:"first_success"`
	Pathways     []Pathway `json:"pathways"`
	CanonPointer string    `json:"_canon_pointer" as:"urn"`
	Verbs        []Verb    `json:"verbs"`
	Jest         string    `json:"_jest,omitempty" max:"200"`
}

// A Decision points a kind of visitor at a pathway.
type Decision struct {
	If   string `json:"if"`
	Then string `json:"then"`
}

// A Pathway is one way in. Versions and Facts are foyer's additions.
type Pathway struct {
	ID       string   `json:"id"`
	Endpoint string   `json:"endpoint" as:"operation"`
	Auth     string   `json:"auth"`
	Purpose  string   `json:"purpose"`
	Doctrine string   `json:"doctrine"`
	Status   string   `json:"status,omitempty"`
	Versions []string `json:"versions,omitempty"`
	Facts    *Facts   `json:"facts,omitempty"`
}

// Health is the answer at [PathHealth].
type Health struct {
	Service string `json:"service"`
	Status  string `json:"status" is:"alive"`
}
