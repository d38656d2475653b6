package platform

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/keyerr"
)

// A profile is a [Profile] ready to serve.
type profile struct {
	id        string
	preferred bool
	wire      []byte // its JSON
	// variables are the profile's, the provider's first, then any others with a source.
	variables []string
	sources   map[string]source
}

func (p *Platform) loadProfiles(cfg *Config, c *checker) {
	p.profiles = make([]profile, len(cfg.Profiles))
	p.profileByID = make(map[string]int, len(cfg.Profiles))
	rules := make([]Rule, len(cfg.Profiles))
	seen := map[string]bool{}
	for i, pr := range cfg.Profiles {
		at := keyerr.At("profiles").Index(i)
		c.id(at.Key("id"), pr.ID, seen)
		pr.For.validate(at.Key("for"), &c.errs)
		for _, e := range append(pr.Validate(), pr.ValidateUse()...) {
			if e.Path != "id" {
				steps := strings.FieldsFunc(e.Path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
				c.errs.Add(at.Key(steps...), "%s", strings.Replace(e.Reason, "is missing", "is required", 1))
			}
		}
		out := profile{id: pr.ID, preferred: pr.Default, variables: pr.Variables(), sources: map[string]source{}}
		for _, name := range slices.Sorted(maps.Keys(pr.Credentials)) {
			at := at.Key("credentials", name)
			if !slices.Contains(out.variables, name) {
				c.warnings.Add(at, "no auth.env_var of this profile names it, so no tool will ask for it")
				out.variables = append(out.variables, name)
			}
			out.sources[name] = pr.Credentials[name].open(at, cfg, c)
		}
		if len(pr.Credentials) > 0 {
			if pr.Credential != "" {
				c.errs.Add(at.Key("credential"), "cannot be set along with credentials\nremove one of the two")
			}
			pr.Credential = p.credentialURL(pr.ID)
		}
		var err error
		if out.wire, err = json.Marshal(pr.Profile); err != nil {
			c.errs.Add(at, "%v", err)
		}
		p.profiles[i], p.profileByID[pr.ID], rules[i] = out, i, pr.For
	}
	p.profileRules = newRuleIndex(rules)
}

// serveProfiles splices profiles that were encoded at load into the document.
func (p *Platform) serveProfiles(w http.ResponseWriter, r *http.Request) {
	if !allow(w, r, http.MethodGet, http.MethodHead) {
		return
	}
	who, refused := p.admit(r, &p.api)
	if refused != nil {
		refused.send(w)
		return
	}
	doc := asp.Profiles{V: asp.Version, Source: p.source, Subject: &asp.Subject{DisplayName: who.claims.text("name")}, Profiles: []asp.Profile{}}
	if handle := who.handle(); handle != "" {
		doc.Subject.Handle = &handle
	}
	if len(who.profiles) > 0 {
		first := max(0, slices.IndexFunc(who.profiles, func(i int) bool { return p.profiles[i].preferred }))
		doc.Default = p.profiles[who.profiles[first]].id
	} else if len(p.profiles) > 0 {
		p.opts.Logger.Info("no profile admits this person", "subject", who.subject, "handle", who.handle(),
			"missing_claims", strings.Join(p.profileRules.missing(who.claims), " "))
	}
	end, comma := []byte("]}"), []byte(",")
	parts := make([][]byte, 0, 2*len(who.profiles)+2)
	parts = append(parts, bytes.TrimSuffix(mustMarshal(doc), end))
	for n, i := range who.profiles {
		if n > 0 {
			parts = append(parts, comma)
		}
		parts = append(parts, p.profiles[i].wire)
	}
	sendPrivate(w, http.StatusOK, "application/json", append(parts, end)...)
}
