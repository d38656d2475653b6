package gate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/foyer/foyer/canon"
	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/keyerr"
)

const (
	pathByType      = doors.PathCanon + "/by-type/"
	neighborsSuffix = "/neighbors"
	builtInPages    = 2 // the guide and the page about discovery
)

func (g *Gate) loadCanon(errs *keyerr.List) {
	g.tree = canon.New(nil)
	if g.cfg.Docs != "" {
		dir := g.locate(g.cfg.Docs)
		g.sources = append(g.sources, dir)
		if tree, err := canon.Load(dir, nil); err != nil {
			cannotRead("docs", dir, err, errs)
		} else {
			g.tree = tree
		}
	}
	added := g.tree.Add(g.builtInFiles()...)
	g.guide, g.about = added[0], added[1]
	g.nav = sync.OnceValue(g.newNavigation)

	opts := &canon.RegistryOptions{URL: g.citation}
	if g.cfg.Registry != "" {
		opts.JSONLD = g.read("registry", g.cfg.Registry, maxRegistryFile, errs)
	}
	var pages []*canon.Page
	var err error
	if g.registry, err = canon.NewRegistry(g.tree.Pages, opts); err != nil {
		errs.Add(keyerr.At("registry"), "%s: %v", g.locate(g.cfg.Registry), err)
	} else if len(*errs) == 0 { // otherwise only the language is worth checking
		pages = g.registry.Pages()
	}
	if g.index, err = canon.NewIndex(pages, &canon.IndexOptions{Language: g.cfg.Language}); err != nil {
		errs.Add(keyerr.At("language"), "%v", err)
	}
}

// Problems lists what was wrong with single pages, each with its path and
// line. The other pages are served.
func (g *Gate) Problems() []error {
	var problems []error
	for _, p := range g.tree.Problems {
		p.Path = filepath.Join(g.locate(g.cfg.Docs), filepath.FromSlash(p.Path))
		problems = append(problems, fmt.Errorf("%v", p))
	}
	return problems
}

// ownPages returns the pages that come from the operator's folder.
func (g *Gate) ownPages() []*canon.Page { return g.tree.Pages[:len(g.tree.Pages)-builtInPages] }

func (g *Gate) isOwn(p *canon.Page) bool { return p.Path != "" && p != g.guide && p != g.about }

// pagePath returns where the gate shows p. An entry of the operator's registry
// has no file, and is shown at its own address.
func pagePath(p *canon.Page) string {
	if p.Path == "" {
		return entryPath(p.URN())
	}
	return PathDocs + "/" + escapePath(p.Slug)
}

func entryPath(fullURN string) string { return doors.PathCanon + "/" + escapeSegment(fullURN) }

func (g *Gate) pageURL(p *canon.Page) string     { return g.cfg.Origin + pagePath(p) }
func (g *Gate) markdownURL(p *canon.Page) string { return g.pageURL(p) + ".md" }

// citation returns where a person should be sent to read p.
func (g *Gate) citation(p *canon.Page) string {
	if g.cfg.DocsURL == "" || !g.isOwn(p) {
		return g.pageURL(p)
	}
	dir, name := path.Split(strings.TrimSuffix(p.Path, path.Ext(p.Path)))
	switch slug := p.Field("slug"); {
	case strings.HasPrefix(slug, "/"):
		dir, name = "", slug
	case slug != "":
		name = slug
	case name == "index" || name == "_index" || strings.EqualFold(name, "readme"):
		name = ""
	}
	return g.cfg.DocsURL + escapePath(path.Join("/", dir, name))
}

// linker returns where each link in p should lead: to page for another page,
// and to base plus a path for anything else that the gate serves.
func (g *Gate) linker(p *canon.Page, base string, page func(*canon.Page) string) func(canon.Link) string {
	return func(l canon.Link) string {
		switch {
		case l.Page != nil:
			return page(l.Page) + l.Fragment
		case l.Image != "":
			return base + pathImages + escapePath(l.Image)
		case g.exact[l.Written] != nil:
			return base + l.Written
		case g.cfg.DocsURL != "" && strings.HasPrefix(l.Written, "/") && path.Ext(l.Written) != ".md" && path.Ext(l.Written) != ".mdx":
			// The operator's site has pages that are not in the folder.
			if site, err := url.Parse(g.citation(p)); err == nil {
				return site.Scheme + "://" + site.Host + l.Written
			}
		}
		return ""
	}
}

// markdown returns p with absolute links.
func (g *Gate) markdown(p *canon.Page, page func(*canon.Page) string) string {
	return p.Rewrite(g.linker(p, g.cfg.Origin, page))
}

type canonIndex struct {
	Registry     canon.Meta     `json:"registry"`
	Types        []string       `json:"types"`
	CountsByType map[string]int `json:"counts_by_type"`
}

type typeList struct {
	Types  []string       `json:"types"`
	Counts map[string]int `json:"counts"`
}

type typeEntries struct {
	Type     string         `json:"type"`
	Count    int            `json:"count"`
	Concepts []*canon.Entry `json:"concepts"`
}

type entry struct {
	canon.Entry
	NeighborsURL string          `json:"neighbors_url" as:"url"`
	RawJSONLD    json.RawMessage `json:"raw_json_ld,omitempty"`
}

func (g *Gate) canonIndex() body {
	return jsonBody(canonIndex{g.registry.Meta(), g.registry.Types(), g.registry.Counts()})
}

func (g *Gate) canonTypes() body   { return jsonBody(g.typeList()) }
func (g *Gate) typeList() typeList { return typeList{g.registry.Types(), g.registry.Counts()} }

func (g *Gate) typeEntries(name string) typeEntries {
	entries := g.registry.ByType(name)
	return typeEntries{name, len(entries), entries}
}

// openByType keeps each type's list once it has been asked for, since it can be
// as long as the docs.
func (g *Gate) openByType(*route) (http.Handler, error) {
	list := func(name string) *response {
		return g.newResponse(doors.TypeJSON, cachePlain, jsonBody(g.typeEntries(name)))
	}
	known := map[string]http.Handler{}
	for _, name := range g.registry.Types() {
		known[name] = lazy(func() *response { return list(name) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := strings.Trim(strings.TrimPrefix(r.URL.Path, pathByType), "/"); {
		case known[name] != nil:
			known[name].ServeHTTP(w, r)
		case name == "":
			g.NotFound(w, r)
		default:
			list(name).ServeHTTP(w, r)
		}
	}), nil
}

// lookupEscaped finds an entry whose URN may be percent-encoded.
func (g *Gate) lookupEscaped(urn string) *canon.Entry {
	if decoded, err := url.PathUnescape(urn); err == nil {
		if e := g.registry.Lookup(decoded); e != nil {
			return e
		}
	}
	return g.registry.Lookup(urn)
}

// serveEntry answers for an entry and for its neighbors. It reads the escaped
// path, where a page named "neighbors" differs from the suffix.
func (g *Gate) serveEntry(w http.ResponseWriter, r *http.Request) {
	written := strings.TrimPrefix(r.URL.EscapedPath(), doors.PathCanon+"/")
	urn, neighbors := strings.CutSuffix(written, neighborsSuffix)
	e := g.lookupEscaped(urn)
	if e == nil {
		e, neighbors = g.lookupEscaped(written), false
	}
	if e == nil {
		g.NotFound(w, r)
		return
	}
	canonical := entryPath(e.FullURN)
	switch unencoded := strings.HasPrefix(written, "urn:"); {
	case unencoded && neighbors:
		redirect(w, r, canonical+neighborsSuffix, http.StatusMovedPermanently)
	case unencoded:
		redirect(w, r, canonical, http.StatusMovedPermanently)
	case neighbors:
		g.large.get("neighbors "+e.URN, func() *response {
			return g.newResponse(doors.TypeJSON, cachePlain, jsonBody(g.registry.Neighbors(e)))
		}).ServeHTTP(w, r)
	case prefersHTML(r):
		g.pageHTML(e.Page).ServeHTTP(w, r)
	default:
		out := entry{Entry: *e, NeighborsURL: g.cfg.Origin + canonical + neighborsSuffix}
		if r.URL.Query().Get("include") == "raw" {
			out.RawJSONLD = g.registry.Raw(e)
		}
		g.newResponse(doors.TypeJSON, cachePlain, jsonBody(out), "Accept").ServeHTTP(w, r)
	}
}
