package canon

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"html"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// DefaultNamespace is the namespace of ids and types unless another is given.
const DefaultNamespace = "agenttool"

// maxSlug keeps a page's URN within what the fetch tool accepts.
const maxSlug = 180

// Options says which pages a tree has and how they are named.
type Options struct {
	// Namespace starts every ID. The default is [DefaultNamespace].
	Namespace string
	// Prefix starts every slug, such as "handbook/". It keeps apart the IDs of
	// trees that are searched together.
	Prefix string
	// Exclude, if set, is asked about each file and folder below the one that
	// [Load] reads, by its absolute path with symbolic links resolved. What it
	// excludes is not read, as a page, a partial or an image, or through a link.
	Exclude func(path string) bool
}

// A Tree is a set of pages that link to one another.
type Tree struct {
	// Pages holds the published pages: those loaded, by path, then those added.
	Pages []*Page
	// Problems lists what was wrong, by path and line.
	Problems []Problem
	// Images holds the paths, sorted, of the image files in the folder that
	// published pages use. No other file of the folder should be served.
	Images []string

	opts   Options
	dir    string
	bySlug map[string]*Page
	byPath map[string]*Page // by path, and by each shorter form that links use
	images map[string]string
}

// A File is the source of one page.
type File struct {
	Path string // such as "about/discovery.md"
	Text string // Markdown, with or without front matter
}

// New returns a tree with no pages. opts may be nil.
func New(opts *Options) *Tree {
	t := &Tree{bySlug: map[string]*Page{}, byPath: map[string]*Page{}, images: map[string]string{}}
	if opts != nil {
		t.opts = *opts
	}
	t.opts.Namespace = cmp.Or(t.opts.Namespace, DefaultNamespace)
	return t
}

// Add makes a page of each file and returns them in order. The caller has
// chosen these files, so none is withheld, not even a draft. A slug that is
// taken gets a number. The pages may link to each other and to earlier ones.
// Add must not run at the same time as any other use of the tree.
func (t *Tree) Add(files ...File) []*Page {
	pages := make([]*Page, len(files))
	for i, f := range files {
		front, body, _ := splitFrontMatter(cleanText(f.Text))
		pages[i] = newPage(f.Path, front, body)
	}
	t.adopt(pages)
	for _, p := range pages {
		p.findReferences()
	}
	return pages
}

// Page returns the page with the given slug, or nil.
func (t *Tree) Page(slug string) *Page { return t.bySlug[slug] }

// adopt names the pages and makes them the tree's.
func (t *Tree) adopt(pages []*Page) {
	// A page whose name needs no change has the first claim to it.
	var renamed []*Page
	for _, p := range pages {
		if slug := slugOf(routeOf(p.Path)); slug != trimExt(p.Path) || !t.claim(p, slug) {
			renamed = append(renamed, p)
		}
	}
	tried := map[string]int{}
	for _, p := range renamed {
		base := slugOf(trimExt(p.Path))
		for slug := slugOf(routeOf(p.Path)); !t.claim(p, slug); {
			if tried[base]++; tried[base] == 1 {
				slug = base
			} else {
				slug = base + "-" + strconv.Itoa(tried[base])
			}
		}
	}
	for _, form := range []func(string) string{path.Clean, trimExt, routeOf} {
		for _, p := range pages {
			if key := norm.NFC.String(form(p.Path)); t.byPath[key] == nil {
				t.byPath[key] = p
			}
		}
	}
	t.Pages = append(t.Pages, pages...)
}

func (t *Tree) claim(p *Page, slug string) bool {
	slug = t.opts.Prefix + slug
	if t.bySlug[slug] != nil {
		return false
	}
	p.tree, p.ID = t, t.opts.Namespace+":doc/"+slug
	p.Slug = p.ID[len(p.ID)-len(slug):]
	t.bySlug[p.Slug] = p
	return true
}

func isPageFile(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".markdown":
		return true
	}
	return false
}

func trimExt(file string) string {
	for isPageFile(file) {
		file = strings.TrimSuffix(file, path.Ext(file))
	}
	return file
}

// routeOf returns the path by which a docs site would serve file.
func routeOf(file string) string {
	route := trimExt(file)
	switch dir, name := path.Split(route); strings.ToLower(name) {
	case "index", "_index", "readme":
		return cmp.Or(strings.TrimSuffix(dir, "/"), "index")
	}
	return route
}

func slugOf(route string) string {
	parts := strings.Split(norm.NFC.String(route), "/")
	for i, part := range parts {
		words := strings.FieldsFunc(part, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-_.", r) })
		parts[i] = cmp.Or(strings.Trim(strings.Join(words, "-"), "."), "page")
	}
	slug := strings.Join(parts, "/")
	if runes := []rune(slug); len(runes) > maxSlug {
		sum := sha256.Sum256([]byte(slug))
		return fmt.Sprintf("%s-%x", string(runes[:maxSlug-9]), sum[:4])
	}
	return slug
}

// A Link is a link or image in a page that names no host or scheme, and is
// more than a fragment. At most one of Page and Image is set; with neither, the
// target is missing, withheld or outside the tree.
type Link struct {
	Page     *Page
	Image    string // one of [Tree.Images]
	Fragment string // with its "#", or empty
	Written  string // the whole destination, as the author gave it
}

// resolve finds what a destination in p means. It reports false for one that
// is not a [Link].
func (p *Page) resolve(dest string) (Link, bool) {
	target, rest := dest, ""
	if i := strings.IndexAny(dest, "?#"); i >= 0 {
		target, rest = dest[:i], dest[i:]
	}
	if target == "" || strings.HasPrefix(target, "//") || schemeOf(target) != "" {
		return Link{}, false
	}
	link := Link{Written: dest}
	if i := strings.IndexByte(rest, '#'); i >= 0 {
		link.Fragment = rest[i:]
	}
	if p.tree == nil {
		return link, true
	}
	if s, err := url.PathUnescape(target); err == nil {
		target = s
	}
	target = norm.NFC.String(target)
	var candidates []string
	if target[0] == '/' {
		// A site often serves its docs under one segment, such as /docs.
		target = path.Clean(target)[1:]
		candidates = append(candidates, cmp.Or(target, "index"))
		if _, below, ok := strings.Cut(target, "/"); ok {
			candidates = append(candidates, below)
		}
	} else if target = path.Join(norm.NFC.String(path.Dir(p.Path)), target); target == "." {
		candidates = append(candidates, "index")
	} else {
		candidates = append(candidates, target)
	}
	for _, c := range candidates {
		if link.Image = p.tree.images[c]; link.Image != "" {
			break
		}
		if link.Page = cmp.Or(p.tree.byPath[c], p.tree.byPath[trimExt(strings.TrimSuffix(c, ".html"))]); link.Page != nil {
			break
		}
	}
	return link, true
}

// schemeOf returns what a browser could take for the scheme of dest.
func schemeOf(dest string) string {
	if i := strings.IndexAny(dest, ":/?#"); i > 0 && dest[i] == ':' {
		return strings.ToLower(dest[:i])
	}
	return ""
}

// linkAt resolves the destination at s.
func (p *Page) linkAt(s span) (Link, bool) {
	dest := p.Markdown[s.start:s.end]
	if strings.ContainsAny(dest, `\&`) {
		dest = html.UnescapeString(strings.ReplaceAll(dest, `\`, ""))
	}
	return p.resolve(dest)
}

// findReferences sets p.References and returns the images that p uses.
func (p *Page) findReferences() (images []string) {
	for _, s := range p.links {
		switch link, _ := p.linkAt(s); {
		case link.Image != "":
			images = append(images, link.Image)
		case link.Page != nil && link.Page != p:
			p.References = append(p.References, link.Page.ID)
		}
	}
	p.References = sortedSet(p.References)
	return images
}

// sortedSet sorts s and drops repeats. The result is never nil.
func sortedSet(s []string) []string {
	slices.Sort(s)
	return append([]string{}, slices.Compact(s)...)
}

// Rewrite returns the page's Markdown with each [Link] pointing where to says,
// for a reader who gets the page without its neighbours. Where to returns "",
// the link stays as written.
func (p *Page) Rewrite(to func(Link) string) string {
	var b strings.Builder
	done := 0
	for _, s := range p.links {
		link, ok := p.linkAt(s)
		if !ok {
			continue
		}
		if dest := to(link); dest != "" {
			if done == 0 {
				b.Grow(len(p.Markdown) + 64*len(p.links))
			}
			b.WriteString(p.Markdown[done:s.start])
			b.WriteString(strings.ReplaceAll(dest, " ", "%20"))
			done = s.end
		}
	}
	if done == 0 {
		return p.Markdown
	}
	b.WriteString(p.Markdown[done:])
	return b.String()
}
