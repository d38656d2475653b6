// Package platform serves a service's signed-in side: the Agent Setup
// Protocol's documents, profiles by entitlement, credentials, private rooms and
// the agents' endpoints.
//
// Start with [New]. A [Platform] is an immutable snapshot of a [Config]: to
// change it, build another and pass the old one as [Options.Previous]. It keeps
// nothing but caches, so any number of copies can run behind a load balancer,
// and it calls the identity provider only for a token or [Platform.Prepare].
package platform

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/fetch"
	"github.com/foyer/foyer/internal/keyerr"
	"github.com/foyer/foyer/internal/ratelimit"
)

const (
	apiPath        = "/asp/v1"
	profilesPath   = apiPath + "/profiles"
	credentialPath = profilesPath + "/{id}/credential"
	roomsPath      = "/v1/mcp/rooms"
	keysPath       = "/.well-known/jwks.json"
	// metadataPath is never served bare: an MCP client that found it there
	// would start a sign-in for the public endpoints too.
	metadataPath = "/.well-known/oauth-protected-resource"

	// upstreamTimeout is below a client's own, so that it hears what failed.
	upstreamTimeout = 8 * time.Second
)

// A Platform is an [http.Handler] for the signed-in side.
type Platform struct {
	name, origin string
	opts         Options
	client       *fetch.Client
	doors        []Door
	handlers     map[string]http.HandlerFunc // by Door.Path
	warnings     []error

	signIn   *SignIn // with the defaults filled in
	issuer   *issuer
	api, mcp resource
	callers  *cache[tokenKey, *caller]
	keys     signingKeys
	minted   *mint

	source       asp.Source
	profiles     []profile
	profileByID  map[string]int
	profileRules *ruleIndex
	rooms        []room
	roomRules    *ruleIndex
	agents       map[string]*agent
	agentRules   *ruleIndex
}

// A Door is one address that a [Platform] answers.
type Door struct {
	Method string // GET, which includes HEAD, or POST
	Path   string // may hold a {parameter}
	Title  string
}

// New reads the files that cfg names and builds the Platform called name at
// origin, such as "https://agents.example.com". opts may be nil. The error
// reports every mistake in cfg, each with its key.
func New(name, origin string, cfg Config, opts *Options) (*Platform, error) {
	p := &Platform{name: name, handlers: map[string]http.HandlerFunc{}, callers: newCache[tokenKey, *caller](maxCallers)}
	previous := p.setOptions(opts)
	c := &checker{p: p, secrets: map[Secret]bool{}, private: map[string]bool{}}
	for _, path := range cfg.PrivateDocs() {
		c.private[path.Resolved()] = true
	}
	if c.required(keyerr.At("origin"), origin) {
		var err error
		if p.origin, err = asp.ParseOrigin(origin); err != nil {
			c.errs.Add(keyerr.At("origin"), "%v", err)
		}
	}
	c.required(keyerr.At("name"), name)
	c.url(keyerr.At("documentation"), cfg.Documentation)
	if cfg.ID != "" {
		c.id(keyerr.At("id"), cfg.ID, map[string]bool{})
	}
	p.source = asp.Source{ID: cmp.Or(cfg.ID, slug(name), "platform"), DisplayName: name, Origin: p.origin}
	p.keys = loadSigningKeys(cfg.SigningKeys, &c.errs)
	switch {
	case cfg.SignIn != nil:
		cfg.SignIn.validate(c)
		p.setSignIn(*cfg.SignIn, previous)
	case len(cfg.Profiles) > 0:
		c.errs.Add(keyerr.At("profiles"), "needs sign_in, which names the identity provider")
	case len(cfg.Rooms) > 0:
		c.errs.Add(keyerr.At("rooms"), "needs sign_in, which names the identity provider")
	}
	p.loadProfiles(&cfg, c)
	p.loadRooms(cfg.Rooms, c)
	p.loadAgents(cfg.Agents, c)
	if err := c.errs.Err(); err != nil {
		return nil, err
	}
	p.declareDoors(&cfg)
	c.advise(&cfg)
	p.warnings = c.warnings
	return p, nil
}

// setOptions returns the previous Platform, and keeps no hold on it.
func (p *Platform) setOptions(opts *Options) (previous *Platform) {
	if opts != nil {
		p.opts = *opts
	}
	o := &p.opts
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.LookupEnv == nil {
		o.LookupEnv = os.LookupEnv
	}
	if o.Limiter == nil {
		o.Limiter = (*ratelimit.Limiter)(nil)
	}
	if o.OnCredential == nil {
		o.OnCredential = func(string, string) {}
	}
	if o.OnProvider == nil {
		o.OnProvider = func(string, bool) {}
	}
	if previous, o.Previous = o.Previous, nil; previous != nil {
		p.client, p.minted = previous.client, previous.minted
	} else {
		p.client, p.minted = &fetch.Client{Timeout: upstreamTimeout, MaxBytes: 1 << 20}, newMint()
	}
	return previous
}

func (p *Platform) setSignIn(s SignIn, previous *Platform) {
	s.KeyRefresh = cmp.Or(s.KeyRefresh, time.Minute)
	if s.Scopes == nil {
		s.Scopes = []string{"openid", "profile", "email", "offline_access"}
	}
	if s.MCPScopes == nil {
		s.MCPScopes = s.Scopes
	}
	if s.AuthorizationParameters == nil {
		// OpenID Connect grants offline_access only with this prompt.
		s.AuthorizationParameters = &asp.AuthorizationParameters{Prompt: "consent"}
	}
	p.signIn = &s
	p.api = resource{path: apiPath, audience: cmp.Or(s.Audience, p.origin+apiPath), scopes: s.Scopes}
	p.mcp = resource{path: roomsPath, audience: cmp.Or(s.MCPAudience, p.origin+roomsPath), scopes: s.MCPScopes, takesSigned: true}
	if previous != nil && previous.issuer != nil && previous.issuer.url == s.Issuer {
		p.issuer = previous.issuer
	} else {
		p.issuer = newIssuer(s.Issuer, p.client, p.opts.Logger, p.opts.OnProvider)
	}
}

func (p *Platform) declareDoors(cfg *Config) {
	door := func(method, path, title string, h http.HandlerFunc) {
		p.doors = append(p.doors, Door{method, path, title})
		p.handlers[path] = h
	}
	if p.signIn != nil {
		door("GET", asp.ServicePath, "Agent Setup service document", publicDocument(asp.Service{
			V:                    asp.Version,
			Platform:             asp.Platform{Name: p.name, Documentation: cmp.Or(cfg.Documentation, p.origin+"/")},
			Profiles:             p.origin + profilesPath,
			Authorization:        p.origin + metadataPath + apiPath,
			Tools:                cfg.Tools,
			LoopbackRedirectURIs: p.signIn.RedirectURIs,
			PublishesProvider:    slices.ContainsFunc(cfg.Profiles, func(pr Profile) bool { return pr.Provider != nil }),
		}))
		door("GET", asp.IndexPath, "Index of services", publicDocument(asp.Index{
			Services: map[string]asp.Link{asp.Rel: {Href: p.origin + asp.ServicePath}},
		}))
		door("GET", metadataPath+apiPath, "How to sign in for profiles", publicDocument(p.metadata(&p.api)))
		door("GET", profilesPath, "A person's profiles", p.serveProfiles)
		door("POST", credentialPath, "A profile's credential", p.serveCredential)
		if len(p.rooms)+len(p.agents) > 0 {
			door("GET", metadataPath+roomsPath, "How to sign in for rooms and agents", publicDocument(p.metadata(&p.mcp)))
		}
	}
	if len(p.keys.public.Keys) > 0 {
		door("GET", keysPath, "Keys of signed credentials", publicDocument(p.keys.public))
	}
	if len(p.rooms) > 0 {
		door("POST", roomsPath, "MCP: search the private rooms", p.roomsHandler())
		door("GET", roomPagePath, "A page of a private room", p.serveRoomPage)
	}
	if len(p.agents) > 0 {
		door("POST", agentPath, "MCP: one agent", p.serveAgent)
		door("GET", agentPath+doors.ServerCardSuffix, "MCP: one agent, server card", p.serveAgentCard)
	}
}

func (p *Platform) metadata(res *resource) asp.ResourceMetadata {
	m := asp.ResourceMetadata{
		Resource:                p.origin + res.path,
		AuthorizationServers:    []string{p.signIn.Issuer},
		ScopesSupported:         res.scopes,
		BearerMethodsSupported:  []string{"header"},
		ResourceName:            p.name,
		ClientID:                p.signIn.ClientID,
		Audience:                res.audience,
		OmitResource:            p.signIn.OmitResource,
		AuthorizationParameters: *p.signIn.AuthorizationParameters,
	}
	if res == &p.mcp && m.AuthorizationParameters.Audience == p.api.audience {
		m.AuthorizationParameters.Audience = res.audience
	}
	if len(p.keys.public.Keys) > 0 {
		m.JWKSURI = p.origin + keysPath
	}
	return m
}

// Prepare starts to read the identity provider's keys if none are known, so that
// a wrong issuer or an untrusted certificate is logged before anyone signs in.
// It does not wait. A provider of opaque tokens may have no keys, and is not asked.
func (p *Platform) Prepare() {
	if p.issuer != nil && p.signIn.Introspection == nil && p.issuer.keys.Load().fetched.IsZero() {
		p.issuer.refresh(1)
	}
}

// Doors lists what the platform serves. There are none for an empty Config.
func (p *Platform) Doors() []Door { return slices.Clone(p.doors) }

// Warnings lists what did not stop the load but needs attention, such as a
// secret that is not there yet or a page that could not be read.
func (p *Platform) Warnings() []error { return slices.Clone(p.warnings) }

// Route returns the [Door.Path] that answers path, as in [net/url.URL.Path],
// or "" if none does.
func (p *Platform) Route(path string) string {
	switch {
	case strings.HasPrefix(path, profilesPath+"/") && strings.HasSuffix(path, "/credential"):
		path = credentialPath
	case strings.HasPrefix(path, agentPrefix) && strings.HasSuffix(path, doors.ServerCardSuffix):
		path = agentPath + doors.ServerCardSuffix
	case strings.HasPrefix(path, agentPrefix):
		path = agentPath
	case strings.HasPrefix(path, roomPagePrefix):
		path = roomPagePath
	case path == roomsPath+"/": // an MCP client does not follow a redirect
		path = roomsPath
	}
	if p.handlers[path] == nil {
		return ""
	}
	return path
}

func (p *Platform) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h := p.handlers[p.Route(r.URL.Path)]; h != nil {
		h(w, r)
		return
	}
	notFound("nothing is served here").send(w)
}

// An Access lists what one person gets, by id and DID.
type Access struct {
	Profiles []string `json:"profiles"`
	Rooms    []string `json:"rooms"`
	// Agents are those that the person speaks as.
	Agents []string `json:"agents"`
	// Notes explain claims that rules ask for and that counted for nothing.
	Notes []string `json:"notes"`
}

// Access answers, without a token or the network, what claims would get.
func (p *Platform) Access(claims Claims) Access {
	who := p.newCaller(claims)
	a := Access{[]string{}, []string{}, []string{}, []string{}}
	for _, i := range who.profiles {
		a.Profiles = append(a.Profiles, p.profiles[i].id)
	}
	for _, i := range who.rooms {
		a.Rooms = append(a.Rooms, p.rooms[i].id)
	}
	for did, ag := range p.agents {
		if has(who.agents, ag.position) {
			a.Agents = append(a.Agents, did)
		}
	}
	slices.Sort(a.Agents)
	asked := slices.Concat(p.profileRules.named, p.roomRules.named, p.agentRules.named, []string{"email"})
	slices.Sort(asked)
	for _, name := range slices.Compact(asked) {
		if isEmail(name) && claims.text(name) != "" && !claims.verified(name) {
			a.Notes = append(a.Notes, name+" counts for nothing unless "+name+"_verified is true")
		}
	}
	if missing := p.profileRules.missing(claims); len(a.Profiles) == 0 && len(missing) > 0 {
		a.Notes = append(a.Notes, "the profiles ask for claims that have no value here: "+strings.Join(missing, ", "))
	}
	return a
}

// mustMarshal encodes a value of a type that always encodes.
func mustMarshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

func (p *Platform) credentialURL(id string) string {
	return p.origin + strings.Replace(credentialPath, "{id}", url.PathEscape(id), 1)
}
