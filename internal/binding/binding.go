// Package binding knows what each AI tool needs in order to use a profile.
//
// A [Tool] turns a [Plan] into settings (file, key, value) and into a launch
// (arguments, environment). It writes nothing and never sees a secret: it names
// the [Secret], and the caller supplies the value. To add a tool, write one file
// and list it in [Tools].
package binding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/edit"
)

// A Tool is one program that foyer can configure.
type Tool struct {
	ID, Name string
	// Command starts the tool from a terminal; it may be empty.
	Command string
	// Dir returns the tool's settings folder.
	Dir func(Host) string
	// Terminal marks a tool that lives in the terminal it was started from.
	Terminal bool
	// Live marks a tool whose running conversations follow edits to its settings.
	Live bool
	// Competing lists variables with which a person picks a key, gateway or
	// model of their own.
	Competing []string
	// Stranded, if set, fails when taking the applied gateway away would leave
	// one that the person wrote themselves, without the credential beside it.
	Stranded func(Host, Outcome) error
	// Redirected, if set, is called from the tool's token command. It fails when
	// the tool would send the token anywhere but to the gateway's base URL.
	// With launched, "foyer run" gave the tool that URL.
	Redirected func(h Host, gateway string, launched bool) error

	// managed returns the files with which an administrator overrides settings.
	managed func(Host) []string
	// project lists the files with which a checkout does.
	project []string
	// wires are the APIs that foyer can point it at.
	wires []asp.WireAPI
	// carries, if set, reports whether it can send a secret in a header, which
	// is empty for a bearer token.
	carries func(wire asp.WireAPI, header string) bool
	// merges marks a tool whose one-run switches merge into its settings key by key.
	merges   bool
	settings func(*Settings)
	// launch is nil for a tool that takes a profile only from its settings.
	launch func(*Launch) error
}

// Tools returns every supported tool.
func Tools() []*Tool {
	return []*Tool{codex(), claude(), gemini(), opencode(), copilot(), qwen(), cursor(), vscode(), claudeDesktop(), windsurf(), zed()}
}

// ByID returns the tool with that id, or nil.
func ByID(id string) *Tool { return find(func(t *Tool) bool { return t.ID == id }) }

// ByCommand returns the tool that a program's name or path starts, or nil.
func ByCommand(program string) *Tool {
	name := filepath.Base(program)
	if ext := filepath.Ext(name); slices.Contains([]string{".exe", ".cmd", ".bat"}, strings.ToLower(ext)) {
		name = strings.ToLower(strings.TrimSuffix(name, ext))
	}
	return find(func(t *Tool) bool { return t.Command == name })
}

// Wrapped returns a terminal tool that a shell or another wrapper would start,
// as far as its arguments tell, or nil.
func Wrapped(args []string) *Tool {
	wrappers := []string{"sh", "bash", "zsh", "fish", "env", "timeout", "nice", "nohup", "time", "npx", "bunx", "cmd", "pwsh", "powershell"}
	if !slices.Contains(wrappers, strings.TrimSuffix(filepath.Base(args[0]), ".exe")) {
		return nil
	}
	for _, word := range strings.Fields(strings.Join(args[1:], " ")) {
		if t := ByCommand(strings.Trim(word, ";&|()")); t != nil && t.Terminal {
			return t
		} else if filepath.Base(word) == "foyer" {
			break
		}
	}
	return nil
}

func find(match func(*Tool) bool) *Tool {
	tools := Tools()
	if i := slices.IndexFunc(tools, match); i >= 0 {
		return tools[i]
	}
	return nil
}

// Overrides returns the files, an administrator's or this folder's, that the
// tool ranks above the person's settings.
func (t *Tool) Overrides(h Host) []string {
	paths := slices.Clone(t.project)
	if cwd, _ := filepath.Abs("."); cwd == h.Home {
		paths = nil // there they are the person's own
	}
	if t.managed != nil {
		paths = append(paths, t.managed(h)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !h.Exists(path) })
}

// A Host is the machine that the tools run on.
type Host struct {
	OS, Home string
	Getenv   func(name string) string
	Exists   func(path string) bool
	// Lookup reads a value from a settings file; it is nil when there is none.
	Lookup func(path string, format edit.Format, key ...string) json.RawMessage
}

// dir returns the folder that a variable names, else a folder in the home.
func (h Host) dir(variable string, inHome ...string) string {
	if dir := h.Getenv(variable); dir != "" {
		if abs, err := filepath.Abs(dir); err == nil && h.OS != "windows" {
			return abs
		}
		return dir
	}
	return filepath.Join(h.Home, filepath.Join(inHome...))
}

// appDir returns where desktop applications keep their settings.
func (h Host) appDir(elem ...string) string {
	return filepath.Join(h.pick(h.dir("XDG_CONFIG_HOME", ".config"), filepath.Join(h.Home, "Library", "Application Support"),
		h.dir("APPDATA", "AppData", "Roaming")), filepath.Join(elem...))
}

// systemFile returns a file in an administrator's folder for the tool.
func (h Host) systemFile(linux, mac, windows, name string) string {
	return filepath.Join(h.pick("/etc/"+linux, "/Library/Application Support/"+mac, `C:\`+windows), name)
}

func (h Host) pick(linux, mac, windows string) string {
	switch h.OS {
	case "darwin":
		return mac
	case "windows":
		return windows
	}
	return linux
}

// A Plan is a profile as the tools are to see it.
type Plan struct {
	Host
	Profile *asp.Profile
	// Key names the profile among all platforms' and never changes. Tools file
	// their history under it.
	Key string
	// Name is what the person types for the profile.
	Name string
	// OtherInUse says, at launch, that "foyer use" has applied another profile.
	OtherInUse bool
	// Foyer is foyer's executable, and StateDir its state folder.
	Foyer, StateDir string
	// Secrets has an entry for each of the profile's variables.
	Secrets map[string]Secret
	// Helper says that the person has turned the helper on.
	Helper bool
	// Pass lists the variables that foyer itself needs when a tool starts it.
	Pass []string
}

// A Secret is how one of a profile's variables reaches a tool.
type Secret struct {
	// Alias is the variable that holds the value under "foyer run".
	Alias string
	// Helper says that the tool should ask foyer for the value where it can.
	Helper bool
	// Expiry is set at launch for a value that will expire.
	Expiry time.Time
}

// cacheFor is how long a tool may keep the value before asking again.
func (s *Secret) cacheFor() int64 {
	limit := time.Minute
	if !s.Expiry.IsZero() {
		limit = max(time.Second, min(limit, time.Until(s.Expiry)/2))
	}
	return limit.Milliseconds()
}

// An Outcome is what one tool gets of a profile.
type Outcome struct {
	Dir string `json:"dir"`
	// Gateway is the base URL in the tool's settings, if there is one.
	Gateway string `json:"gateway,omitempty"`
	// Model is the model in the tool's settings, if there is one.
	Model        string   `json:"model,omitempty"`
	Servers      []string `json:"mcp_servers,omitempty"`
	Marketplaces []string `json:"marketplaces,omitempty"`
	// Notes say what the tool does not get, and what to do about it.
	Notes []string `json:"notes,omitempty"`
}

// A view is a plan as one tool can take it.
type view struct {
	*Plan
	Outcome
	tool *Tool
	// launching is set for one run, as opposed to the settings.
	launching bool
	// gateway is nil when there is no provider that the tool speaks.
	gateway *Gateway
	servers []server
}

// A Gateway is one way to call a profile's provider.
type Gateway struct {
	endpoint
	Wire  asp.WireAPI
	Model string
}

type endpoint struct {
	URL    string
	header string  // carries the bare value; empty for a bearer token
	secret *Secret // nil when it takes none
}

type server struct {
	endpoint
	name     string // in the tool
	original string // in the profile
}

func (t *Tool) view(p *Plan) view {
	v := view{Plan: p, tool: t, Outcome: Outcome{Dir: t.Dir(p.Host)}}
	if provider := p.Profile.Provider; provider != nil {
		switch v.gateway = t.Gateway(p.Profile); {
		case v.gateway != nil:
			v.gateway.endpoint = p.endpoint(v.gateway.URL, provider.Auth)
		case len(t.wires) == 0:
			v.notef("no gateway: %s has no setting for one in its files", t.Name)
		case GatewayFor(p.Profile, t.wires...) != nil:
			v.notef("no gateway: %s cannot send its key in the header %s", t.Name, cmp.Or(provider.Auth.Header, "Authorization"))
		default:
			v.notef("no gateway: it speaks %s, which the profile does not offer; its own model settings stay", joinWires(t.wires))
		}
	}
	taken := map[string]bool{}
	for _, s := range p.Profile.MCPServers {
		name := safeName(s.Name)
		for taken[name] {
			name += "_"
		}
		taken[name] = true
		v.servers = append(v.servers, server{p.endpoint(s.URL, s.Auth), name, s.Name})
	}
	return v
}

func (p *Plan) endpoint(url string, auth *asp.Auth) endpoint {
	if auth == nil || auth.EnvVar == "" {
		return endpoint{URL: url}
	}
	secret := p.Secrets[auth.EnvVar]
	return endpoint{url, auth.Header, &secret}
}

// Gateway returns the way that the tool would call the profile's provider, or nil.
func (t *Tool) Gateway(p *asp.Profile) *Gateway {
	if t.carries == nil || p.Provider == nil || p.Provider.Auth == nil || p.Provider.Auth.EnvVar == "" {
		return GatewayFor(p, t.wires...)
	}
	return GatewayFor(p, slices.DeleteFunc(slices.Clone(t.wires), func(w asp.WireAPI) bool { return !t.carries(w, p.Provider.Auth.Header) })...)
}

// GatewayFor returns the first of the wire APIs that the profile offers, or nil.
func GatewayFor(p *asp.Profile, wires ...asp.WireAPI) *Gateway {
	if p.Provider == nil {
		return nil
	}
	model := ""
	if p.Model != nil {
		model = p.Model.Default
	}
	offers := append([]asp.Alternate{{WireAPI: p.Provider.WireAPI, BaseURL: p.Provider.BaseURL}}, p.Provider.Alternates...)
	for _, offer := range offers {
		if slices.Contains(wires, offer.WireAPI) {
			return &Gateway{endpoint{URL: offer.BaseURL}, offer.WireAPI, cmp.Or(offer.Model, model)}
		}
	}
	return nil
}

// BaseURL returns the URL as vendors' own SDKs want it: the Messages and Gemini
// ones add the version themselves.
func (g *Gateway) BaseURL() string {
	if g.Wire != asp.Messages && g.Wire != asp.Gemini {
		return g.URL
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(g.URL, "/"), "/v1"), "/v1beta")
}

// VersionedURL returns the URL to which a request's own path is added.
func (g *Gateway) VersionedURL() string {
	switch g.Wire {
	case asp.Messages:
		return g.BaseURL() + "/v1"
	case asp.Gemini:
		return g.BaseURL() + "/v1beta"
	}
	return strings.TrimRight(g.URL, "/")
}

// models returns the gateway's model and then the others that the profile names.
func (v *view) models() []string {
	names := []string{v.gateway.Model}
	if v.Profile.Model != nil {
		names = append(names, v.Profile.Model.Allow...)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}

// assumedContext is a model's size for tools that require one: profiles give none.
const assumedContext = 128_000

// needModel drops the gateway, with a note, when the profile names no model.
func (v *view) needModel() {
	if v.gateway == nil {
		return
	}
	if models := v.models(); len(models) > 0 {
		v.gateway.Model = models[0]
		return
	}
	v.gateway = nil
	v.notef("no gateway: it needs a model's name, and the profile gives none; its own model settings stay")
}

// label is the profile's name as a tool may show it.
func (v *view) label() string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || 0x7f <= r && r <= 0x9f || strings.ContainsRune("${}", r) {
			return -1
		}
		return r
	}, v.Profile.DisplayName)
}

func (v *view) notef(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}

func (v *view) file(name string) string { return filepath.Join(v.Dir, name) }

// safeName keeps to the characters that every tool accepts in a name.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '-'
	}, name)
}

func joinWires(wires []asp.WireAPI) string {
	var names []string
	for _, w := range wires {
		names = append(names, string(w))
	}
	return strings.Join(names, " or ")
}
