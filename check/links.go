package check

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/foyer/foyer/doors"
)

// maxSiblingDoors is how many doors on other hosts are read because a link names them.
const maxSiblingDoors = 8

// checkLinks tries the addresses that the doors publish, each once.
func (c *checker) checkLinks() {
	var pages, listings []mention
	seen := map[string]bool{}
	siblings := 0
	// What a door says of an address counts for more than its place in a list.
	rank := map[use]int{card: 0, endpoint: 1, page: 2, listing: 3, name: 4}
	slices.SortStableFunc(c.published, func(a, b mention) int { return rank[a.use] - rank[b.use] })
	for _, m := range c.published {
		if seen[m.url] || c.doorAt(m.url) != nil {
			continue
		}
		seen[m.url] = true
		origin, path := split(m.url)
		if u, err := url.Parse(m.url); err != nil {
			continue
		} else if err := c.refusal(u); err != nil {
			// A list may cite anybody's page, and some are still on plain http.
			if m.use != listing && m.use != name || errors.Is(err, errInternal) {
				c.of(m.by).observed(&reply{err: err})
			}
			continue
		}
		switch {
		case m.use == name:
		case origin != c.origin && slices.Contains(siblingPaths(), path) && siblings < maxSiblingDoors:
			siblings++
			c.tasks.Go(func() { c.checkSiblingLink(m) })
		case m.use == listing:
			listings = append(listings, m)
		default:
			pages = append(pages, m)
		}
	}
	total := len(pages) + len(listings)
	pages = sample(pages, c.opts.MaxLinks)
	pages = append(pages, sample(listings, c.opts.MaxLinks-len(pages))...)
	if len(pages) < total {
		c.cutShort("%d of %d links were tried; --max-links raises the limit", len(pages), total)
	}
	for _, m := range pages {
		c.tasks.Go(func() { c.checkLink(m) })
	}
}

// sample returns at most n items, evenly spread.
func sample[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*len(items)/n]
	}
	return picked
}

func (c *checker) checkLink(m mention) {
	switch m.use {
	case endpoint:
		c.checkEndpoint(m)
	case card:
		c.checkServerCard(m)
	default:
		req := request{url: m.url, head: true, follow: true, header: accept("*/*")}
		if m.mediaType != "" {
			req.header = accept(m.mediaType + ", */*;q=0.1")
		}
		r := c.do(req)
		if r.Status >= http.StatusBadRequest { // not every server knows HEAD
			req.head = false
			r = c.do(req)
		}
		if c.reached(m, r) && r.ok() && m.mediaType != "" {
			c.at(m.by.family, m.url).expect("link.type", r.MediaType() == m.mediaType, m.mediaType+", as the Link header says", r.String())
		}
	}
}

// reached judges whether a link leads anywhere. Somebody else's server being
// down or shy is no fault of the origin's.
func (c *checker) reached(m mention, r *reply) bool {
	at, want := c.at(m.by.family, m.url), "an answer, as "+m.by.path+" names it"
	ours := slices.ContainsFunc([]error{errDeadline, errRequests, errInternal, errRedirects}, func(e error) bool { return errors.Is(r.err, e) })
	if originOf(m.url) != c.origin && !ours && (r.err != nil || r.busy()) || r.Status == http.StatusForbidden {
		at.fault("link.unverified", want, r.String())
		return false
	}
	return at.observed(r) && at.expect("link.broken", !r.gone() && !r.busy(), want, r.String())
}

// checkEndpoint sends an MCP endpoint a GET, which calls nothing.
func (c *checker) checkEndpoint(m mention) {
	at := c.at(familyMCP, m.url)
	req := request{url: m.url, header: accept(typeEvents)}
	r := c.do(req)
	if !c.reached(m, r) {
		return
	}
	at.expect("mcp.redirect", r.location() == "", "no redirect", r.String())
	_, path := split(m.url)
	if originOf(m.url) != c.origin || path != doors.PathMCP && path != doors.PathMCPCanon || r.location() != "" {
		return
	}
	at.expect("mcp.get", r.Status == http.StatusMethodNotAllowed || r.ok() && r.MediaType() == typeEvents, "405, or an event stream", r.String())
	req.url += "/"
	at = c.at(familyMCP, req.url)
	at.try(req, func(r *reply) { at.expect("mcp.redirect", r.location() == "", "no redirect", r.String()) })
}

func (c *checker) checkServerCard(m mention) {
	at := c.at(familyMCP, m.url)
	r := c.do(request{url: m.url, header: accept(doors.TypeServerCard + ", */*;q=0.1"), follow: true, keep: doors.MaxManifestBytes})
	var doc doors.ServerCard
	if !c.reached(m, r) || !at.expect("door.status", r.ok(), "200 without credentials", r.String()) || !at.whole(r) {
		return
	}
	at.expect("door.media-type", r.MediaType() == doors.TypeServerCard, doors.TypeServerCard, shown(r.Header, "Content-Type"))
	at.valid("server-card.shape", decode(r, &doc))
	for _, remote := range doc.Remotes {
		if !strings.Contains(remote.URL, "{") {
			at.admissible(c.local(remote.URL))
		}
	}
}

func siblingPaths() []string {
	return []string{doors.PathLLMs, doors.PathAgentText, doors.PathManifest}
}

// readSibling reads doors of another host and checks those that it has. Their
// links are not followed.
func (c *checker) readSibling(origin string, paths ...string) *survey {
	s := newSurvey(c.client, origin)
	s.visit(paths...)
	for _, path := range paths {
		if d := s.door(path); d.found {
			c.checkMediaType(d, false)
			c.checkBody(d)
		}
	}
	return s
}

func (c *checker) checkSiblingLink(m mention) {
	origin, path := split(m.url)
	s := c.readSibling(origin, path)
	if d := s.door(path); c.reached(m, d.reply) {
		c.at(m.by.family, m.url).expect("link.broken", !s.likeMadeUp(d.reply), "a document, as "+m.by.path+" names it", "what any path gets: "+d.String())
	}
}

func (c *checker) checkSibling(origin string) {
	s := c.readSibling(origin, siblingPaths()...)
	llms, text, manifest := s.door(doors.PathLLMs), s.door(doors.PathAgentText), s.door(doors.PathManifest)
	if at := c.of(llms); at.observed(llms.reply) {
		at.expect("sibling.missing", llms.found, "llms.txt", llms.String())
	}
	if at := c.of(text); manifest.found || at.observed(text.reply) {
		at.expect("sibling.missing", text.found || manifest.found, fmt.Sprintf("agent.txt, or %s", doors.PathManifest), text.String())
	}
}
