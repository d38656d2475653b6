package binding

import (
	"path/filepath"
	"strings"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/internal/edit"
)

func zed() *Tool {
	return &Tool{
		ID: "zed", Name: "Zed", Command: "zed",
		Dir: func(h Host) string {
			return h.pick(h.appDir("zed"), filepath.Join(h.Home, ".config", "zed"), h.appDir("Zed"))
		},
		wires:    []asp.WireAPI{asp.Chat},
		merges:   true,
		settings: zedSettings,
		launch: func(l *Launch) error {
			if g := l.gateway; g != nil && g.secret != nil && g.header == "" {
				l.setSecret(strings.ToUpper(zedProvider(l.Key))+"_API_KEY", "")
				l.noteExpiry()
			}
			return l.needUse()
		},
	}
}

// zedProvider is the provider's name, from which Zed derives its key's variable.
func zedProvider(key string) string { return "foyer_" + Fingerprint(key) }

func zedSettings(s *Settings) {
	type model struct {
		Name      string `json:"name"`
		MaxTokens int    `json:"max_tokens"`
	}
	type provider struct {
		URL    string  `json:"api_url"`
		Models []model `json:"available_models"`
	}
	type choice struct {
		Provider string `json:"provider"`
		Model    string `json:"model"`
	}
	d := s.open(s.file("settings.json"), edit.JSONC, edit.NoLock)
	switch s.needModel(); {
	case s.gateway == nil:
	case s.gateway.header != "":
		s.notef("no gateway: Zed cannot send its key in the header %s", s.gateway.header)
	default:
		p := provider{URL: s.gateway.URL}
		for _, name := range s.models() {
			p.Models = append(p.Models, model{name, 128_000}) // Zed requires a size; profiles give none
		}
		d.add(p, "language_models", "openai_compatible", zedProvider(s.Key))
		d.set(choice{zedProvider(s.Key), s.gateway.Model}, "agent", "default_model")
		s.Gateway, s.Model = p.URL, s.gateway.Model
		s.notef("start it with 'foyer run -- zed', which supplies the gateway's key")
	}
	s.addServers(d, "context_servers", s.stdioOnly)
}
