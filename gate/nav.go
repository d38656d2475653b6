package gate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foyer/foyer/canon"
)

// maxSiblings bounds each level of the sidebar, so that a page's size does not
// grow with the docs.
const maxSiblings = 60

// A navigation is the pages as a tree of folders, in reading order.
type navigation struct {
	root   *node
	pages  []*node
	byPage map[*canon.Page]*node
}

// A node is a page, a folder, or a folder with a page of its own.
type node struct {
	title    string
	order    float64
	page     *canon.Page
	parent   *node
	children []*node
	place    int // among its siblings
	position int // in navigation.pages, of its page or else the first below it
}

func (g *Gate) newNavigation() *navigation {
	nav := &navigation{root: &node{}, byPage: map[*canon.Page]*node{}}
	bySlug := map[string]*node{"": nav.root}
	var find func(slug string) *node
	find = func(slug string) *node {
		if bySlug[slug] == nil {
			cut := strings.LastIndexByte(slug, '/')
			n := &node{title: folderTitle(slug[cut+1:]), order: math.MaxFloat64, parent: find(slug[:max(cut, 0)])}
			n.parent.children, bySlug[slug] = append(n.parent.children, n), n
		}
		return bySlug[slug]
	}
	for _, p := range g.ownPages() {
		n := find(p.Slug)
		n.title, n.page, n.order = p.Title, p, min(p.Order, n.order)
		if p.Slug == "index" {
			n.order = math.Inf(-1)
		}
	}
	for _, p := range []*canon.Page{g.guide, g.about} {
		nav.root.children = append(nav.root.children, &node{title: p.Title, order: math.Inf(1), page: p, parent: nav.root})
	}
	nav.arrange(nav.root)
	return nav
}

func (nav *navigation) arrange(n *node) {
	n.position = len(nav.pages)
	if n.page != nil {
		nav.pages, nav.byPage[n.page] = append(nav.pages, n), n
	}
	slices.SortStableFunc(n.children, func(a, b *node) int { return cmp.Compare(a.order, b.order) })
	for i, child := range n.children {
		child.place = i
		nav.arrange(child)
	}
}

func folderTitle(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + strings.ReplaceAll(strings.ReplaceAll(name[size:], "-", " "), "_", " ")
}

// A link is one line of a list of pages.
type link struct {
	Title    string
	Href     string
	Note     string
	Current  bool
	Children []link
}

func (nav *navigation) link(n *node) link {
	return link{Title: n.title, Href: pagePath(nav.pages[n.position].page)}
}

// sidebar lists the top level and opens the folders that lead to current, which
// may be nil.
func (nav *navigation) sidebar(current *canon.Page) []link {
	var below []link
	var open *node
	here := nav.byPage[current]
	for n := cmp.Or(here, nav.root); n != nil; open, n = n, n.parent {
		from := 0
		if open != nil {
			from = max(0, min(open.place-maxSiblings/2, len(n.children)-maxSiblings))
		}
		var level []link
		for _, child := range n.children[from:min(from+maxSiblings, len(n.children))] {
			l := nav.link(child)
			if l.Current = child == here; child == open {
				l.Children = below
			}
			level = append(level, l)
		}
		if len(level) < len(n.children) {
			level = append(level, link{Title: "More…", Href: PathDocs})
		}
		below = level
	}
	return below
}

// outline lists everything below n.
func (nav *navigation) outline(n *node) []link {
	links := make([]link, len(n.children))
	for i, child := range n.children {
		links[i] = nav.link(child)
		links[i].Children = nav.outline(child)
	}
	return links
}
