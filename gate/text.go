package gate

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/doors"
)

const (
	maxSitemapURLs = 50_000
	maxDescription = 280
	// maxDescribed is the number of pages past which llms.txt gives titles only.
	maxDescribed = 500
)

// shorten cuts s to at most n code points.
func shorten(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:n-1]) + "…"
}

// backslash escapes the characters of s that are in special.
func backslash(s, special string) string {
	if !strings.ContainsAny(s, special) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if strings.ContainsRune(special, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// inert keeps s from making a line, link or tag in Markdown, and otherwise
// leaves it easy to read as plain text.
func inert(s string) string { return backslash(strings.Join(strings.Fields(s), " "), `\[]<`) }

func item(w io.Writer, name, url, note string) {
	if note != "" {
		note = ": " + inert(note)
	}
	fmt.Fprintf(w, "- [%s](%s)%s\n", inert(name), url, note)
}

func (g *Gate) llms() body {
	var b bytes.Buffer
	g.writeLLMs(&b)
	return fixed(b.Bytes())
}

func (g *Gate) writeLLMs(w io.Writer) {
	fmt.Fprintf(w, "# %s\n\n> %s\n\n%s %s\n\n## Discovery\n\n", inert(g.cfg.Name), inert(g.cfg.Summary), grantsNothing, remoteContent)
	for _, rt := range g.routes {
		if rt.is(listed) {
			item(w, rt.Title, g.url(rt.Path), rt.note)
		}
	}

	io.WriteString(w, "\n## Connect\n\n")
	item(w, g.guide.Title, g.markdownURL(g.guide), g.guide.Description)
	item(w, g.about.Title, g.markdownURL(g.about), g.about.Description)
	for _, e := range g.endpoints() {
		item(w, e.title, g.cfg.Origin+e.path, e.note)
	}
	for _, did := range g.opts.Agents {
		item(w, did, g.agentURL(did), "One agent's MCP endpoint.")
	}
	if g.opts.Connect {
		item(w, "Agent setup", g.cfg.Origin+asp.ServicePath, "Where to sign in and find profiles.")
	}

	if len(g.cfg.APIs) > 0 {
		io.WriteString(w, "\n## APIs\n\n")
	}
	for _, api := range g.cfg.APIs {
		item(w, api.Name, cmp.Or(api.Docs, api.OpenAPI, api.URL), "")
	}

	if g.Pages() > 0 {
		io.WriteString(w, "\n## Docs\n\n")
	}
	for _, n := range g.nav().pages {
		if p := n.page; g.isOwn(p) {
			note := ""
			if g.Pages() <= maxDescribed {
				note = shorten(p.Description, maxDescription)
			}
			item(w, p.Title, g.markdownURL(p), note)
		}
	}

	full := g.exact[doors.PathLLMsFull]
	if full != nil || len(g.cfg.Channels)+len(g.cfg.Related) > 0 {
		io.WriteString(w, "\n## Optional\n\n")
	}
	if full != nil {
		item(w, full.Title, g.url(full.Path), full.note)
	}
	for _, c := range g.cfg.Channels {
		item(w, c.ID, c.Href, c.Role)
	}
	for _, r := range g.cfg.Related {
		item(w, r.Name, r.URL, r.Note)
	}
}

func (g *Gate) llmsFull() body {
	return streamed(func(w io.Writer) {
		g.writeLLMs(w)
		io.WriteString(w, "\n## Canon\n")
		for _, name := range g.registry.Types() {
			entries := g.registry.ByType(name)
			fmt.Fprintf(w, "\n### %s (%d)\n\n", inert(name), len(entries))
			for _, e := range entries {
				item(w, e.Page.Title, g.cfg.Origin+entryPath(e.FullURN), e.FullURN+" "+shorten(e.Description, maxDescription))
			}
		}
		for _, n := range g.nav().pages {
			text := strings.TrimRight(g.markdown(n.page, g.citation), "\n")
			if _, err := fmt.Fprintf(w, "\n---\n\nSource: %s\n\n%s\n", g.citation(n.page), text); err != nil {
				return
			}
		}
	})
}

func (g *Gate) agentText() body {
	var text doors.AgentText
	add := func(key, value string) {
		if key != "" && value != "" {
			text = append(text, doors.Field{Key: key, Value: shorten(value, 1000)})
		}
	}
	fixedField := func(key string) { add(key, doors.FixedFields().Get(key)) }
	fixedField("Convention")
	add("Substrate", g.cfg.Name)
	add("Invitation", g.cfg.Words.Invitation)
	add("Discovery-Boundary", grantsNothing)
	fixedField("Discovery-Format")
	fixedField("XENIA-Surface-Profile")
	if g.rights != nil {
		fixedField("Rights-Baseline")
	}
	for _, rt := range g.routes {
		add(rt.key, g.url(rt.Path))
	}
	add("MCP-Knowledge-Tools", "search, fetch")
	add("MCP-Knowledge-Guide", g.pageURL(g.guide))
	if g.exact[doors.PathArrival] != nil {
		add("Arrival-Index-Status", indexStatus)
	}
	if g.exact[doors.PathLocator] != nil {
		add("MCP-Server-Card-Status", notAStandard)
	}
	if g.opts.Connect {
		add("Agent-Setup", g.cfg.Origin+asp.ServicePath)
	}
	add("Play-Preference", "Send X-Play: off to leave out the jokes.")
	add("Contact", g.cfg.Support)
	return fixed([]byte(text.String()))
}

// robots forbids nothing, because the host may have a site of its own.
func (g *Gate) robots() body {
	var b bytes.Buffer
	b.WriteString("User-agent: *\n")
	for _, rt := range g.routes {
		if rt.is(mapped) || rt.Path == doors.PathSitemap {
			b.WriteString("Allow: " + rt.Path + "$\n")
		}
	}
	if sitemap := g.url(doors.PathSitemap); sitemap != "" {
		b.WriteString("\nSitemap: " + sitemap + "\n")
	}
	return fixed(b.Bytes())
}

func (g *Gate) sitemap() body {
	var m doors.Sitemap
	for _, rt := range g.routes {
		if rt.is(mapped) {
			m.URLs = append(m.URLs, doors.SitemapURL{Loc: g.url(rt.Path)})
		}
	}
	for _, n := range g.nav().pages {
		// A page that the operator's site shows belongs in that site's map.
		if url := g.pageURL(n.page); url == g.citation(n.page) && len(m.URLs) < maxSitemapURLs {
			m.URLs = append(m.URLs, doors.SitemapURL{Loc: url})
		}
	}
	data, _ := xml.MarshalIndent(m, "", " ") // strings always encode
	return fixed(append(append([]byte(xml.Header), data...), '\n'))
}
