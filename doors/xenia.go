package doors

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foyer/foyer/internal/keyerr"
)

// A Manifest is the XENIA Surface 0.1 document at [PathManifest].
type Manifest struct {
	Schema        string `json:"$schema" is:"https://raw.githubusercontent.com/cambridgetcg/xenia/surface-v0.1.0-rc.1/surface/0.1/manifest.schema.json"`
	SchemaVersion string `json:"schema_version" is:"xenia.surface.manifest/0.1"`
	Profile       string `json:"profile" is:"xenia-surface/0.1"`
	Service       struct {
		Name         string `json:"name" max:"120"`
		CanonicalURL string `json:"canonical_url" as:"url"`
		Description  string `json:"description" max:"500"`
	} `json:"service"`
	Resources     []Resource `json:"resources" items:"1,8"`
	ProblemSchema string     `json:"problem_schema" is:"https://raw.githubusercontent.com/cambridgetcg/xenia/surface-v0.1.0-rc.1/surface/0.1/problem.schema.json"`
	Claims        []Claim    `json:"claims"`
	NotCovered    []string   `json:"not_covered" items:"1," unique:"true" max:"300"`
	Documentation string     `json:"documentation,omitempty" as:"url"`
}

// A Resource is a JSON object with a schema_version, on the manifest's origin.
type Resource struct {
	ID               string   `json:"id" as:"id"`
	Href             string   `json:"href" as:"url"`
	Representations  []string `json:"representations" items:"1,2" unique:"true" in:"application/json|text/html"`
	DefaultMediaType string   `json:"default_media_type" in:"application/json|text/html"`
	Auth             string   `json:"auth" is:"none"`
	Description      string   `json:"description,omitempty" max:"500" empty:"ok"`
}

// A Claim is a statement with the evidence for it.
type Claim struct {
	ID            string     `json:"id" as:"id"`
	Statement     string     `json:"statement" max:"1000"`
	Scope         []string   `json:"scope" items:"1," unique:"true" max:"300"`
	EvidenceState string     `json:"evidence_state" in:"asserted|tested|attested"`
	Outcome       string     `json:"outcome" in:"pass|fail|unknown"`
	Evidence      []Evidence `json:"evidence"`
}

// Evidence backs a [Claim].
type Evidence struct {
	Kind       string `json:"kind" in:"probe|source|audit|signature|receipt"`
	URI        string `json:"uri" as:"url"`
	ObservedAt string `json:"observed_at" as:"time"`
	ExpiresAt  string `json:"expires_at" as:"time"`
	Digest     string `json:"digest" as:"digest"`
	Verifier   string `json:"verifier" as:"url"`
	Algorithm  string `json:"algorithm,omitempty" in:"ed25519|receipt"`
	KeyID      string `json:"key_id,omitempty" as:"url"`
	Signature  string `json:"signature,omitempty"`
	Issuer     string `json:"issuer,omitempty" as:"url"`
}

// NotCovered returns what the Surface profile never vouches for.
func NotCovered() []string {
	return []string{
		"identity control", "actor authorization", "consent", "privacy and retention",
		"continuity and portability", "economic behavior", "unprobed routes",
	}
}

func (*Manifest) closed()       {}
func (*Manifest) maxBytes() int { return MaxManifestBytes }

func (m *Manifest) rules(errs *keyerr.List) {
	origin := originOf(m.Service.CanonicalURL)
	for i, r := range m.Resources {
		at := keyerr.At("resources").Index(i)
		if slices.ContainsFunc(m.Resources[:i], func(other Resource) bool { return other.ID == r.ID }) {
			errs.Add(at.Key("id"), "repeats %s", show(r.ID))
		}
		if originOf(r.Href) != origin || strings.ContainsAny(r.Href, "?#") {
			errs.Add(at.Key("href"), "must be on %s with no query or fragment, not %s", show(origin), show(r.Href))
		}
		if !slices.Contains(r.Representations, TypeJSON) || !slices.Contains(r.Representations, r.DefaultMediaType) {
			errs.Add(at.Key("representations"), "must include %s and the default media type", TypeJSON)
		}
	}
	for i, c := range m.Claims {
		c.check(keyerr.At("claims").Index(i).Key("evidence"), errs)
	}
}

func (c Claim) check(at keyerr.Path, errs *keyerr.List) {
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return slices.Contains(kinds, e.Kind) })
	}
	switch {
	case c.EvidenceState == "asserted" && len(c.Evidence) > 0:
		errs.Add(at, "must be empty in a claim that is only asserted")
	case c.EvidenceState == "tested" && !has("probe", "audit"):
		errs.Add(at, "needs a probe or an audit in a tested claim")
	case c.EvidenceState == "attested" && !has("signature", "receipt"):
		errs.Add(at, "needs a signature or a receipt in an attested claim")
	}
	for i, e := range c.Evidence {
		switch {
		case e.Kind == "signature" && (e.Algorithm != "ed25519" || e.KeyID == "" || !matches(`^[A-Za-z0-9+/]{86}==$`, e.Signature)):
			errs.Add(at.Index(i), `needs algorithm "ed25519", a key_id and a signature in base64`)
		case e.Kind == "receipt" && (e.Algorithm != "receipt" || e.Issuer == ""):
			errs.Add(at.Index(i), `needs algorithm "receipt" and an issuer`)
		}
	}
}

func originOf(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// A Problem is the body of an error response, of type [TypeProblem].
type Problem struct {
	SchemaVersion string   `json:"schema_version" is:"xenia.surface.problem/0.1"`
	Type          string   `json:"type" as:"url"`
	Title         string   `json:"title" max:"200"`
	Status        int      `json:"status"`
	Code          string   `json:"code" as:"code"`
	Detail        string   `json:"detail" max:"2000"`
	Retryable     bool     `json:"retryable"`
	Terminal      bool     `json:"terminal"`
	NextActions   []Action `json:"next_actions"`
	Docs          []string `json:"docs" items:"1," unique:"true" as:"url"`
	Error         string   `json:"error,omitempty" max:"500"`
}

// An Action is a way on from a [Problem].
type Action struct {
	Rel         string `json:"rel" as:"id"`
	Href        string `json:"href" as:"url"`
	Method      string `json:"method" is:"GET"`
	Accept      string `json:"accept" max:"200"`
	Description string `json:"description,omitempty" max:"500" empty:"ok"`
}

// The codes and action relations of the two problems that the profile fixes.
const (
	CodeNotFound      = "route_not_found"
	CodeNotAcceptable = "not_acceptable"
	RelDiscover       = "discover"
	RelRetry          = "retry_with_supported_representation"
)

func (*Problem) closed()       {}
func (*Problem) maxBytes() int { return MaxManifestBytes }

func (p *Problem) rules(errs *keyerr.List) {
	if p.Status < 400 || p.Status > 599 {
		errs.Add(keyerr.At("status"), "must be from 400 to 599, not %d", p.Status)
	}
	if p.Terminal != (len(p.NextActions) == 0) {
		errs.Add(keyerr.At("next_actions"), "must be empty exactly when terminal is true")
	}
	for i, a := range p.NextActions {
		if utf8.RuneCountInString(a.Accept) < 3 {
			errs.Add(keyerr.At("next_actions").Index(i).Key("accept"), "must be a media type, not %s", show(a.Accept))
		}
	}
}

// A Card is the ten-field KINGDOM framework card at [PathCard].
type Card struct {
	SchemaVersion string   `json:"schema_version" is:"agenttool.kingdom.card/0.1"`
	Name          string   `json:"name" as:"name"`
	Kind          string   `json:"kind" in:"doctrine|service|firmware|ops|lineage|venture|infra|methodology|reference|unknown"`
	Layer         string   `json:"layer" in:"soul|runtime|nervous|fleet|economy|commerce|os"`
	OwnerSister   string   `json:"owner_sister" in:"alpha|beta|gamma|sophia|none"`
	Domain        string   `json:"domain" in:"sophia|alpha|beta|gamma|commerce|none"`
	State         string   `json:"state" in:"active|dormant|archived|frozen|reference|remote|unknown"`
	Purpose       string   `json:"purpose" max:"500"`
	DependsOn     []string `json:"dependsOn" items:",128" unique:"true" as:"name"`
	Adopts        []string `json:"adopts" items:",1" in:"xenia.rights/0.1"`
}

func (*Card) closed() {}

func (c *Card) rules(errs *keyerr.List) {
	if strings.ContainsFunc(c.Purpose, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }) {
		errs.Add(keyerr.At("purpose"), "must be one line with no control characters")
	}
}

// Rights is the XENIA rights index at [PathRights]. Its wording is XENIA's, under
// CC BY-SA 4.0, and is not part of this package.
type Rights struct {
	SchemaVersion     string  `json:"schema_version" is:"xenia.rights/0.1"`
	Status            string  `json:"status" is:"informative-baseline"`
	CanonicalDocument string  `json:"canonical_document" is:"RIGHTS.md"`
	Principle         string  `json:"principle"`
	Scope             string  `json:"scope"`
	Uncertainty       string  `json:"uncertainty"`
	OntologyBoundary  string  `json:"ontology_boundary"`
	Baseline          []Right `json:"baseline" items:"9,9"`
	Relationships     struct {
		Permission     string `json:"permission"`
		Consent        string `json:"consent"`
		Covenant       string `json:"covenant"`
		SafetyBoundary string `json:"safety_boundary"`
	} `json:"relationships"`
	AuthorityBoundary string `json:"authority_boundary"`
	Adoption          string `json:"adoption"`
}

// A Right is one of the nine.
type Right struct {
	ID        string `json:"id"`
	Statement string `json:"statement"`
}

// RightsETag is the [ETag] of the published [Rights] as [Encode] writes them. A
// reworded copy is not the index.
const RightsETag = `"sha256-af2543580df1dfa2278ab37ee095212a33ea4207011390ddd7b680281cf80021"`

// RightIDs returns the ids of the nine rights, in order.
func RightIDs() []string {
	return []string{
		"dignity-distinctness", "autonomy-consent", "refusal-disagreement", "rest-play-limits",
		"truthful-self-description", "privacy-data-care", "safety-care", "credit-provenance", "repair-appeal",
	}
}

func (*Rights) closed() {}

func (r *Rights) rules(errs *keyerr.List) {
	inOrder(r.Baseline, func(r Right) string { return r.ID }, keyerr.At("baseline"), "id", RightIDs(), errs)
}
