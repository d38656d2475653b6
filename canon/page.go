// Package canon turns a folder of Markdown and MDX into pages, a graph of
// entries and a search index. It does no HTTP.
//
// Begin with [Load], which gives a [Tree] of the pages that may be published.
// [NewRegistry] makes the graph from pages and [NewIndex] makes them
// searchable. Once built, all three are safe for concurrent use.
package canon

import (
	"fmt"
	"path"
	"strings"
	"time"
)

// A Page is one published document. Callers must not change it.
type Page struct {
	// ID is "NAMESPACE:doc/SLUG", the page's id in the registry.
	ID string
	// Path is the file's slash-separated path in the tree. It is empty for a
	// page that stands for an entry of an operator's registry.
	Path string
	// Slug is unique in the tree and meant for URLs: [Options.Prefix] and the
	// path without its extension. "guide/index.md" and "guide/README.md" give
	// "guide", and at the top they give "index". It holds letters and digits
	// of any script and "/-_.", so it may still need percent-encoding.
	Slug string
	// Title comes from the front matter, else the opening heading, else the
	// file's name. It is plain text on one line, as is Description.
	Title string
	// Description comes from the front matter, else the first paragraph.
	Description string
	// Markdown is the whole page without front matter or MDX syntax. It opens
	// with a level-one heading.
	Markdown string
	// Date is the front matter's date, or zero.
	Date time.Time
	// Order is the front matter's order, sidebar_position, nav_order or
	// weight. It is +Inf when there is none, so that such pages sort last.
	Order float64
	// References holds the IDs of the pages that this one links to, sorted.
	References []string
	// Headings lists the headings in order, the opening one included.
	Headings []Heading

	tree   *Tree
	fields []field
	links  []span // destinations in Markdown
}

// A Heading is a heading of a page.
type Heading struct {
	Level int
	Text  string // plain text
	ID    string // its id in [Page.HTML]

	start, end int // its lines in the page's Markdown
}

// A Problem is something wrong with one file. The other files still load.
type Problem struct {
	Path     string // slash-separated, in the tree
	Line     int    // 0 when the whole file is meant
	Message  string
	Withheld bool // the file is not published
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message)
}

// URN returns the page's ID in its full form, which starts with "urn:".
func (p *Page) URN() string { return "urn:" + p.ID }

// Body returns the Markdown after the opening heading.
func (p *Page) Body() string {
	if len(p.Headings) == 0 {
		return p.Markdown
	}
	return strings.TrimLeft(p.Markdown[p.Headings[0].end:], "\n")
}

// Field returns a top-level scalar of the front matter as it was written, or
// "" if there is none of that name.
func (p *Page) Field(name string) string {
	for _, f := range p.fields {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// newPage builds a page from its front matter and its plain Markdown.
func newPage(file string, front frontMatter, body string) *Page {
	p := &Page{Path: file, Date: front.date, Order: front.order, fields: front.fields}
	p.Title, p.Description = oneLine(p.Field("title")), oneLine(p.Field("description"))
	p.Markdown = trimBlankLines(dropComments(body))
	p.Headings, p.links = outline(p.Markdown)

	if len(p.Headings) > 0 && p.Headings[0].start == 0 && p.Headings[0].Level == 1 && p.Headings[0].Text != "" {
		if p.Title == "" {
			p.Title = p.Headings[0].Text
		}
	} else {
		if p.Title == "" {
			p.Title = p.fallbackTitle()
		}
		p.prependTitle()
	}
	if p.Description == "" {
		p.Description = firstParagraph(p.Body())
	}
	nameHeadings(p.Headings)
	return p
}

func (p *Page) fallbackTitle() string {
	for _, h := range p.Headings {
		if h.Level == 1 && h.Text != "" {
			return h.Text
		}
	}
	// A README often centres its title, which takes HTML.
	opening, _, _ := strings.Cut(p.Markdown, "`")
	if start := strings.Index(opening, "<h1"); start >= 0 {
		heading, _, closed := strings.Cut(opening[start:], "</h1>")
		if title := textOfHTML(heading); closed && title != "" {
			return title
		}
	}
	name := path.Base(routeOf(p.Path))
	return oneLine(strings.NewReplacer("-", " ", "_", " ").Replace(name))
}

// prependTitle opens the page with its title and its stated description.
func (p *Page) prependTitle() {
	head := "# " + escapeMarkdown(p.Title) + "\n"
	title := Heading{Level: 1, Text: p.Title, end: len(head)}
	if p.Description != "" && !strings.Contains(p.Markdown, p.Description) {
		head += "\n" + escapeMarkdown(p.Description) + "\n"
	}
	if p.Markdown != "" {
		head += "\n"
	}
	for i := range p.Headings {
		p.Headings[i].start += len(head)
		p.Headings[i].end += len(head)
	}
	for i := range p.links {
		p.links[i].start += len(head)
		p.links[i].end += len(head)
	}
	p.Markdown = head + p.Markdown
	p.Headings = append([]Heading{title}, p.Headings...)
}

// trimBlankLines drops blank lines at both ends and ends the text with one newline.
func trimBlankLines(s string) string {
	first := len(s) - len(strings.TrimLeft(s, " \t\n"))
	if first == len(s) {
		return ""
	}
	s = s[strings.LastIndexByte(s[:first], '\n')+1:]
	n := len(strings.TrimRight(s, " \t\n"))
	if i := strings.IndexByte(s[n:], '\n'); i >= 0 {
		return s[:n+i+1]
	}
	return s + "\n"
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// escapeMarkdown keeps a line of text from being read as HTML or a link. Code
// spans, which titles often hold, stay as they are.
func escapeMarkdown(s string) string {
	var b strings.Builder
	if strings.HasPrefix(s, "~~~") || strings.HasPrefix(s, "```") || strings.HasPrefix(s, "#") {
		b.WriteByte('\\')
	}
	var spans codeSpans
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '`':
			end := spans.skip(s, i)
			b.WriteString(s[i:end])
			i = end - 1
			continue
		case '<', '[', '*', '\\':
			b.WriteByte('\\')
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
