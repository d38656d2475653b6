package check

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/foyer/foyer/doors"
)

// checkOrigins compares the origin that each door takes for its own with the
// one that was asked.
func (c *checker) checkOrigins() {
	anchor := ""
	for _, x := range slices.Backward(c.catalog.Linkset) {
		if strings.HasSuffix(x.Anchor, doors.PathCatalog) && originOf(anchor) != c.origin {
			anchor = x.Anchor
		}
	}
	for _, claim := range [][2]string{
		{doors.PathCompass, c.compass.Subject.Origin}, {doors.PathArrival, c.arrival.Subject.CanonicalOrigin},
		{doors.PathOpenSeat, c.seat.Canonical}, {doors.PathManifest, c.manifest.Service.CanonicalURL}, {doors.PathCatalog, anchor},
	} {
		d, origin := c.door(claim[0]), originOf(claim[1])
		if !d.found || origin == "" || d.moved {
			continue
		}
		if !c.of(d).expect("agree.origin", origin == c.origin, "the origin "+c.origin, origin) {
			c.aliases = append(c.aliases, origin)
			c.of(d).admissible(origin)
		}
	}
}

// admissible reports whether a published URL may be asked for, and otherwise
// records why not.
func (s subject) admissible(rawURL string) bool {
	u, err := url.Parse(rawURL)
	return err == nil && s.observed(&reply{err: s.c.refusal(u)})
}

func (c *checker) checkAgreement() {
	if a, b := c.compass.Subject.Name, c.arrival.Subject.Name; a != "" && b != "" {
		c.of(c.door(doors.PathArrival)).expect("agree.name", strings.EqualFold(a, b), fmt.Sprintf("the compass's name, %q", a), fmt.Sprintf("%q", b))
	}
	// A label that stands for a door which is served here must lead to it.
	same := func(by, label, got, path string) {
		if d := c.door(path); got != "" && path != "" && (d != nil && d.found || d == nil && c.offered[familyDiscovery]) {
			c.of(c.door(by)).expect("agree.address", c.local(resolve(c.origin, got)) == c.origin+path, label+" to be "+c.origin+path, got)
		}
	}
	roles := map[string]string{
		"discovery_compass": doors.PathCompass, "xenia_surface": doors.PathManifest, "api_catalog": doors.PathCatalog,
		"service_description": doors.PathOpenAPI, "agent_manifest": doors.PathAgentText, "service_status": doors.PathHealth,
	}
	for _, l := range c.arrival.Links {
		same(doors.PathArrival, l.Role, l.Href, roles[l.Role])
	}
	keys := agentKeys()
	for _, f := range c.agentText {
		same(doors.PathAgentText, f.Key, firstWord(f.Value), keys[strings.ToLower(f.Key)])
	}
	if c.door(doors.PathLocator).found {
		same(doors.PathLocator, "endpoint", c.locator.Endpoint, doors.PathMCP)
		same(doors.PathLocator, "knowledgeEndpoint", c.locator.KnowledgeEndpoint, doors.PathMCPCanon)
	}

	llms, second, full := c.door(doors.PathLLMs), c.door(doors.PathLLMsWellKnown), c.door(doors.PathLLMsFull)
	if !llms.found || llms.endless || c.offered[familyDiscovery] && !c.strict(llms) {
		return
	}
	if second.found {
		c.of(second).expect("llms.copy", second.etag == llms.etag, "the bytes of "+doors.PathLLMs, fmt.Sprintf("%d other bytes", second.size))
	}
	if full.found && c.strict(full) {
		c.of(full).expect("llms.full", bytes.HasPrefix(full.Body, bytes.TrimSpace(llms.Body)), "the text of "+doors.PathLLMs+" at the start", full.String())
	}
}

// checkCrawling compares robots.txt with the sitemap.
func (c *checker) checkCrawling() {
	robots, m := c.door(doors.PathRobots), c.door(doors.PathSitemap)
	if !m.found {
		return
	}
	var foreign, forbidden []string
	for _, loc := range c.sitemap.urls {
		if c.ctx.Err() != nil {
			c.of(m).observed(&reply{err: errDeadline})
			return
		}
		u, err := url.Parse(c.local(loc))
		if origin := originOf(c.local(loc)); err != nil || origin != c.origin && origin != originOf(m.URL) {
			foreign = append(foreign, loc)
		} else if !c.robots.allows(u.RequestURI()) {
			forbidden = append(forbidden, loc)
		}
	}
	c.of(m).expect("sitemap.origin", len(foreign) == 0, "addresses on "+c.origin, few(foreign))
	if !robots.found {
		return
	}
	if len(c.robots.rules) == maxRobotsRules || robots.partial() {
		c.cutShort("%s is too long to compare with the sitemap", robots.asked)
		return
	}
	if c.strict(robots) && c.strict(m) {
		named := slices.ContainsFunc(c.robots.sitemaps, func(s string) bool { return c.local(s) == m.asked })
		c.of(robots).expect("robots.sitemap", named, "Sitemap: "+m.asked, "no such line")
		if !c.robots.allows(m.path) {
			forbidden = append(forbidden, m.asked)
		}
	}
	c.of(robots).expect("robots.disallow", len(forbidden) == 0, "every address of the sitemap allowed", "it disallows "+few(forbidden))
}
