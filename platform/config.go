package platform

import (
	"iter"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/keyerr"
	"github.com/foyer/foyer/internal/plain"
)

// Config is what an operator says about the signed-in side.
type Config struct {
	ID            string   `yaml:"id" jsonschema:"The platform's short name, as in 'foyer use ID/prod'. The default is made from name."`
	Documentation string   `yaml:"documentation" jsonschema:"A page for people about the platform. The default is the origin's own."`
	Tools         []string `yaml:"tools" jsonschema:"The tools that the profiles are meant for, such as codex and claude. The default is all."`
	SignIn        *SignIn  `yaml:"sign_in" jsonschema:"The identity provider. Without it there is only the public side."`
	SigningKeys   []Path   `yaml:"signing_keys" jsonschema:"PEM keys for signed credentials. The first signs and all are published."`
	Offer         `yaml:",inline"`
}

// An Offer is what people can be entitled to.
type Offer struct {
	Profiles []Profile `yaml:"profiles" jsonschema:"What people's tools can be pointed at."`
	Rooms    []Room    `yaml:"rooms" jsonschema:"Private docs, searchable at /v1/mcp/rooms after sign-in."`
	Agents   []Agent   `yaml:"agents" jsonschema:"Agents, each served at /v1/mcp/agents/{did}."`
}

// PrivateDocs yields each path that a room or an agent reads, after the steps of its key.
func (o *Offer) PrivateDocs() iter.Seq2[[]string, Path] {
	return func(yield func([]string, Path) bool) {
		give := func(at keyerr.Path, path Path) bool { return path == "" || yield(at, path) }
		for i, r := range o.Rooms {
			if !give(keyerr.At("rooms").Index(i).Key("docs"), r.Docs) {
				return
			}
		}
		for i, a := range o.Agents {
			at := keyerr.At("agents").Index(i)
			if !give(at.Key("wake"), a.Wake) || !give(at.Key("memory"), a.Memory) || !give(at.Key("chronicle"), a.Chronicle) {
				return
			}
		}
	}
}

// A Path names a file or a folder.
type Path string

// Resolved returns p as an absolute path and, if it exists, without symbolic links.
func (p Path) Resolved() string {
	path := string(p)
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}

// SignIn says whose tokens are accepted, and how a client gets one.
type SignIn struct {
	Issuer                  string                       `yaml:"issuer" required:"true" jsonschema:"The identity provider's issuer, exactly as its metadata spells it."`
	ClientID                string                       `yaml:"client_id" jsonschema:"A public client registered there. Without one, each person's foyer registers its own."`
	RedirectURIs            []string                     `yaml:"redirect_uris" jsonschema:"The loopback redirect URIs registered for that client."`
	Audience                string                       `yaml:"audience" jsonschema:"The audience of tokens for profiles and credentials. The default is ORIGIN/asp/v1."`
	MCPAudience             string                       `yaml:"mcp_audience" jsonschema:"The audience of tokens for rooms and agents. The default is ORIGIN/v1/mcp/rooms."`
	Scopes                  []string                     `yaml:"scopes" jsonschema:"The scopes that clients ask for. The default is openid, profile, email and offline_access."`
	MCPScopes               []string                     `yaml:"mcp_scopes" jsonschema:"The scopes that MCP clients ask for. The default is scopes."`
	OmitResource            bool                         `yaml:"omit_resource" jsonschema:"Tell clients to send no resource parameter, for providers that reject it."`
	AuthorizationParameters *asp.AuthorizationParameters `yaml:"authorization_parameters" jsonschema:"Further parameters of the sign-in request. The default is {prompt: consent}, and {} sends none."`
	KeyRefresh              time.Duration                `yaml:"key_refresh" jsonschema:"How often the provider's keys are read again. The default is 1m."`
	Introspection           *Introspection               `yaml:"introspection" jsonschema:"How to check tokens that are not JWTs."`
}

// Introspection is how opaque tokens are checked (RFC 7662).
type Introspection struct {
	Client `yaml:",inline"`
	Cache  time.Duration `yaml:"cache" jsonschema:"How long an answer is believed, and so how long a revoked token still works. The default is 30s."`
}

// A Client is the platform's own confidential client at the identity provider.
type Client struct {
	ClientID     string `yaml:"client_id" required:"true" jsonschema:"A confidential client at the identity provider."`
	ClientSecret Secret `yaml:"client_secret" required:"true" jsonschema:"Where that client's secret is."`
	URL          string `yaml:"url" jsonschema:"The endpoint. The default is the one in the provider's metadata."`
}

// A Profile is what is published, with who gets it and where its secrets come from.
type Profile struct {
	asp.Profile `yaml:",inline"`
	For         Rule              `yaml:"for" required:"true" jsonschema:"Who gets the profile."`
	Default     bool              `yaml:"default" jsonschema:"Offer this profile first to those who get it."`
	Credentials map[string]Source `yaml:"credentials" jsonschema:"For each variable that the profile names, where its value comes from."`
}

// A Room is a folder of private docs.
type Room struct {
	ID      string `yaml:"id" required:"true" jsonschema:"A short name, which starts the id of each page."`
	Docs    Path   `yaml:"docs" required:"true" jsonschema:"A folder of Markdown and MDX."`
	DocsURL string `yaml:"docs_url" jsonschema:"The base URL of a site that shows these docs to people. Citations point there."`
	For     Rule   `yaml:"for" required:"true" jsonschema:"Who may search and read the room."`
}

// An Agent has an MCP endpoint of its own.
type Agent struct {
	DID          string    `yaml:"did" required:"true" jsonschema:"The agent's DID, such as did:web:example.com:support."`
	Name         string    `yaml:"name" required:"true" jsonschema:"The agent's public name."`
	Description  string    `yaml:"description" jsonschema:"What the agent does, shown to everyone."`
	Capabilities []string  `yaml:"capabilities" jsonschema:"Words for what it can do."`
	Status       string    `yaml:"status" jsonschema:"The default is active."`
	CreatedAt    time.Time `yaml:"created_at" jsonschema:"When the agent was made."`
	For          Rule      `yaml:"for" jsonschema:"Who speaks as the agent, and so reads its wake text, memory and chronicle."`
	Listings     []Listing `yaml:"listings" jsonschema:"What the agent offers to others."`
	Wake         Path      `yaml:"wake" jsonschema:"A Markdown file or folder that the agent reads when it starts."`
	Memory       Path      `yaml:"memory" jsonschema:"A folder of Markdown, one memory to a file."`
	Chronicle    Path      `yaml:"chronicle" jsonschema:"A folder of Markdown, one event to a file."`
}

// A Listing is one thing that an agent offers.
type Listing struct {
	ID            string         `yaml:"id" required:"true" jsonschema:"A short name, unique to the agent."`
	Name          string         `yaml:"name" required:"true"`
	Description   string         `yaml:"description"`
	Tags          []string       `yaml:"capability_tags" jsonschema:"Words that listings.list can filter by."`
	URL           string         `yaml:"url" jsonschema:"Where it is invoked with a POST. Only signed-in callers are told."`
	Private       bool           `yaml:"private" jsonschema:"Show it only to the agent itself."`
	InputSchema   map[string]any `yaml:"input_schema" jsonschema:"A JSON Schema of what it takes."`
	OutputSchema  map[string]any `yaml:"output_schema" jsonschema:"A JSON Schema of what it returns."`
	PricingModel  *string        `yaml:"pricing_model" jsonschema:"Such as per_invocation."`
	PriceAmount   *float64       `yaml:"price_amount"`
	PriceCurrency *string        `yaml:"price_currency"`
	SLASeconds    *int           `yaml:"sla_seconds" jsonschema:"How long an answer may take."`
	CreatedAt     time.Time      `yaml:"created_at"`
	UpdatedAt     time.Time      `yaml:"updated_at"`
}

// Options tell the platform about its surroundings. The zero value of each is usable.
type Options struct {
	// Language is that of the rooms' docs, such as "en".
	Language string
	// Logger gets the audit lines and the identity provider's failures. The
	// default is [slog.Default].
	Logger *slog.Logger
	// LookupEnv finds the secrets named with env. The default is [os.LookupEnv].
	LookupEnv func(name string) (string, bool)
	// Limiter limits each caller's requests. Nil means no limit.
	Limiter Limiter
	// Previous is the Platform that this one replaces. The provider's keys and
	// minted credentials carry over, so a reload is safe during an outage.
	Previous *Platform
	// OnCredential is told the kind of source and "issued", "refused" or "failed".
	OnCredential func(source, outcome string)
	// OnProvider is told of each call to the identity provider: "keys" or "introspection".
	OnProvider func(call string, ok bool)
}

// A Limiter decides whether a request may go ahead and, if not, how long its
// sender should wait.
type Limiter interface {
	// Allow counts a request against the address that it came from.
	Allow(r *http.Request) (wait time.Duration, ok bool)
	// AllowKey counts a request against a verified caller.
	AllowKey(key string) (wait time.Duration, ok bool)
}

func (s *SignIn) validate(c *checker) {
	at := keyerr.At("sign_in")
	if c.required(at.Key("issuer"), s.Issuer) {
		c.url(at.Key("issuer"), s.Issuer)
	}
	if strings.Contains(s.Issuer, "/.well-known/") {
		c.errs.Add(at.Key("issuer"), "is the address of the provider's metadata\nuse the value of \"issuer\" inside that document")
	}
	for i, uri := range s.RedirectURIs {
		if _, err := asp.ParseRedirectURI(uri); err != nil {
			c.errs.Add(at.Key("redirect_uris").Index(i), "%v", err)
		}
	}
	if s.ClientID != "" && len(s.RedirectURIs) == 0 {
		c.warnings.Add(at.Key("client_id"), "has no redirect_uris, so a browser cannot use it\nlist those registered for it, such as http://127.0.0.1:51789/callback")
	}
	for key, scopes := range map[string][]string{"scopes": s.Scopes, "mcp_scopes": s.MCPScopes} {
		for i, scope := range scopes {
			if scope == "" || strings.ContainsFunc(scope, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }) {
				c.errs.Add(at.Key(key).Index(i), "is not one scope\nwrite a list, as in [openid, offline_access]")
			}
		}
	}
	if s.Introspection != nil {
		s.Introspection.validate(at.Key("introspection"), c)
	}
}

func (cl *Client) validate(at keyerr.Path, c *checker) {
	c.required(at.Key("client_id"), cl.ClientID)
	cl.ClientSecret.validate(at.Key("client_secret"), c)
	c.url(at.Key("url"), cl.URL)
}

// A checker collects what is wrong with a Config, and what only looks wrong.
type checker struct {
	p              *Platform
	errs, warnings keyerr.List
	secrets        map[Secret]bool // already tried
	private        map[string]bool // the resolved paths of rooms' and agents' docs
}

func (c *checker) required(at keyerr.Path, value string) bool {
	if value == "" {
		c.errs.Add(at, "is required")
	}
	return value != ""
}

// url checks an optional URL without quoting it, since it may hold a password.
func (c *checker) url(at keyerr.Path, value string) {
	switch u, err := url.Parse(value); {
	case value == "":
	case err != nil || u.Hostname() == "":
		c.errs.Add(at, "must be an absolute URL, such as https://example.com")
	case u.User != nil:
		c.errs.Add(at, "must hold no user name or password")
	case !asp.Secure(u):
		c.errs.Add(at, "must be https, except on loopback")
	}
}

// id checks a name that is used as one segment of a path, and records it in seen.
func (c *checker) id(at keyerr.Path, id string, seen map[string]bool) {
	switch {
	case !c.required(at, id):
	case !isSegment(id) || strings.ContainsFunc(id, unicode.IsSpace) || len(id) > 200:
		c.errs.Add(at, "must be at most 200 bytes, with no slash or space")
	case seen[id]:
		c.errs.Add(at, "%q is used twice", plain.Line(id))
	}
	seen[id] = true
}

// isSegment reports whether s stays one step of a path however it is decoded.
func isSegment(s string) bool {
	return strings.Trim(s, ".") != "" && !strings.ContainsAny(s, `/\`) && !strings.ContainsFunc(s, unicode.IsControl)
}

// slug makes a short id of a name.
func slug(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "-")
}
