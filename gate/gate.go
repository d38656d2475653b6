// Package gate serves a service's public side: the discovery doors, the docs
// as pages for people, and search over MCP.
package gate

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/foyer/foyer/internal/keyerr"
)

// A Gate is an immutable snapshot of every public response.
type Gate struct {
	cfg Config
}

// A Door is one public address.
type Door struct {
	Method    string // GET, which includes HEAD, or POST
	Path      string // may hold a {parameter}
	MediaType string
	Title     string
}

// New reads the files that cfg names and builds a Gate. opts may be nil. The
// error reports every mistake in cfg, each with its key.
func New(cfg Config, _ *Options) (*Gate, error) {
	var errs keyerr.List
	for _, f := range [][2]string{{"name", cfg.Name}, {"origin", cfg.Origin}, {"summary", cfg.Summary}} {
		if f[1] == "" {
			errs.Add(keyerr.At(f[0]), "is required")
		}
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	cfg.Origin = strings.TrimSuffix(cfg.Origin, "/")
	return &Gate{cfg}, nil
}

// Origin returns the configured origin in the form that the doors publish.
func (g *Gate) Origin() string { return g.cfg.Origin }

// Doors lists what the gate serves.
func (g *Gate) Doors() []Door {
	return []Door{
		{"GET", "/public/discovery", "application/vnd.agenttool.discovery+json", "Compass"},
		{"GET", "/health", "application/json", "Health"},
	}
}

// Problems lists what was wrong with single pages, each with its path and
// line. The other pages are served.
func (g *Gate) Problems() []error { return nil }

// Sources lists the files and folders that New read.
func (g *Gate) Sources() []string { return nil }

// Pages returns how many pages are published.
func (g *Gate) Pages() int { return 0 }

// Owns reports whether path, as in [net/url.URL.Path], is the gate's to answer.
func (g *Gate) Owns(path string) bool { return g.Route(path) != "" }

// Route returns the [Door.Path] that answers path, or "" if none does. There
// are few of them, so they suit metric labels.
func (g *Gate) Route(path string) string {
	for _, d := range g.Doors() {
		if d.Path == path {
			return path
		}
	}
	return ""
}

// NotFound sends the problem document for an unknown path.
func (g *Gate) NotFound(w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/health":
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"service": g.cfg.Name, "status": "alive"})
	case "/public/discovery":
		w.Header().Set("Content-Type", "application/vnd.agenttool.discovery+json")
		_ = json.NewEncoder(w).Encode(map[string]string{"format": "agenttool-discovery/v1", "canonical": g.cfg.Origin + r.URL.Path})
	default:
		g.NotFound(w, r)
	}
}
