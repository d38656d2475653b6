package canon

import (
	"bytes"
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	gmhtml "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewGFMParser(), extension.NewFootnoteParser()))
})

var htmlRenderer = sync.OnceValue(func() gmhtml.Renderer {
	return gmhtml.New(gmhtml.WithExtensions(
		// A strict Content-Security-Policy forbids style attributes.
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.NewStrikethroughHTMLRenderer(),
		extension.NewTaskListItemHTMLRenderer(),
		extension.NewFootnoteHTMLRenderer(),
	))
})

// HTML renders the page, opening heading included, as a fragment that is safe
// to put in a document: HTML in the source never becomes markup, and a link
// keeps its address only if that is relative, http, https, mailto or tel. An
// image on another host becomes a link, so that showing the page calls no one.
//
// to gives the address for each [Link]; where it returns "", only the link's
// text is kept. A nil to leaves them as written.
func (p *Page) HTML(to func(Link) string) string {
	if isTangled(p.Markdown) {
		return preformatted(p.Markdown)
	}
	source := []byte(p.Markdown)
	doc := markdownParser().Parse(source)
	var nodes []ast.Node
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n.(type) {
		case *ast.Heading, *ast.Link, *ast.Image, *ast.AutoLink, *ast.HTMLBlock, *ast.RawHTML, *ast.CodeBlock:
			if entering {
				nodes = append(nodes, n)
			}
		}
		return ast.WalkContinue, nil
	})
	for _, n := range nodes {
		switch n := n.(type) {
		case *ast.Heading:
			p.markHeading(n, source)
		case *ast.Link:
			if dest := p.address(n.Destination.Value(source), to); dest != "" {
				n.Destination = literal(dest)
			} else {
				replace(n, nil)
			}
		case *ast.AutoLink:
			if !isSafeAddress(n.Destination.Value(source)) {
				n.Parent().ReplaceChild(n, ast.NewText(n.Label))
			}
		case *ast.Image:
			p.placeImage(n, source, to)
		case *ast.CodeBlock:
			if title := codeTitle(n.Info.Value(source)); title != "" {
				caption := ast.NewParagraph()
				caption.SetAttribute("class", text.NewMultiLineValueFromString("code-title", text.IdentityDecoder))
				caption.AppendChild(ast.NewText(literal(title)))
				n.Parent().InsertBefore(n, caption)
			}
		case *ast.HTMLBlock:
			paragraph := ast.NewParagraph()
			if words := textOfHTML(n.Value.Str(source)); words != "" {
				paragraph.AppendChild(ast.NewText(literal(words)))
				n.Parent().InsertBefore(n, paragraph)
			}
			n.Parent().RemoveChild(n)
		case *ast.RawHTML:
			// A placeholder such as <bucket> is shown; an element's tag is not.
			raw := n.Value.Value(source)
			if strings.HasPrefix(raw, "<br") && htmlTagLen(raw) > 0 {
				raw = " "
			} else if strings.HasPrefix(raw, "<!--") || htmlTagLen(raw) > 0 {
				raw = ""
			}
			n.Parent().ReplaceChild(n, ast.NewText(literal(raw)))
		}
	}
	var out bytes.Buffer
	if err := htmlRenderer().Render(&out, source, doc); err != nil {
		return preformatted(p.Markdown)
	}
	return out.String()
}

// codeTitle finds the file name or tab label after a fence's language, where
// docs tools write title="NAME", [NAME] or the bare words.
func codeTitle(info string) string {
	_, rest, _ := strings.Cut(oneLine(info), " ")
	for _, ends := range [][2]string{{` title="`, `"`}, {" title='", "'"}, {` filename="`, `"`}, {" title=", " "}, {" [", "]"}} {
		if _, after, ok := strings.Cut(" "+rest, ends[0]); ok {
			title, _, _ := strings.Cut(after, ends[1])
			return title
		}
	}
	words := strings.Fields(rest)
	end := slices.IndexFunc(words, func(word string) bool {
		return strings.ContainsAny(word, "={") || slices.Contains([]string{"copy", "expandable", "lines", "showLineNumbers", "twoslash", "wrap"}, word)
	})
	if end >= 0 {
		words = words[:end]
	}
	return strings.Join(words, " ")
}

// isTangled reports whether md nests deeper, or packs more markup into one
// paragraph, than people write. Parsing such text can take quadratic time.
func isTangled(md string) bool {
	const maxPrefix, maxMarks = 200, 4000
	var code fence
	marks := 0
	for line := range strings.Lines(md) {
		prefix := containerPrefix(line)
		switch {
		case code.step(line), isBlank(line):
			marks = 0
			continue
		case prefix > maxPrefix:
			return true
		case line[0] == '|' || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "##") || strings.ContainsAny(line[:prefix], "-+*.)"):
			marks = 0
		}
		for _, mark := range []string{"[", "]", "*", "_", "`", "<", "~", "|"} {
			marks += strings.Count(line, mark)
		}
		if marks > maxMarks {
			return true
		}
	}
	return false
}

// textOfHTML returns the words that a browser would show for s. The result is
// only ever used as text.
func textOfHTML(s string) string {
	return oneLine(html.UnescapeString(unseenHTML().ReplaceAllString(s, " ")))
}

var unseenHTML = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<script\b.*?(?:</script\s*>|$)|<style\b.*?(?:</style\s*>|$)|<!--.*?(?:-->|$)|<[/!?]?[a-z](?:"[^"<]*"|'[^'<]*'|[^<>])*>`)
})

func preformatted(s string) string { return "<pre>" + html.EscapeString(s) + "</pre>\n" }

func literal(s string) text.SingleLineValue {
	return text.NewSingleLineValueFromString(s, text.IdentityDecoder)
}

// markHeading gives n the id that [Page.Headings] promises.
func (p *Page) markHeading(n *ast.Heading, source []byte) {
	i, _ := slices.BinarySearchFunc(p.Headings, n.Pos()+1, func(h Heading, pos int) int { return cmp.Compare(h.end, pos) })
	if i == len(p.Headings) || p.Headings[i].start > n.Pos() {
		return
	}
	n.SetAttribute("id", text.NewMultiLineValueFromString(p.Headings[i].ID, text.IdentityDecoder))
	var tail string
	for c := n.LastChild(); c != nil; c = c.PreviousSibling() {
		t, ok := c.(*ast.Text)
		if !ok || len(tail) > 200 {
			return
		}
		tail = t.Value.Value(source) + tail
		if rest, id := cutHeadingID(tail); id != "" {
			for n.LastChild() != c {
				n.RemoveChild(n.LastChild())
			}
			t.Value = literal(rest)
			return
		}
	}
}

func (p *Page) placeImage(n *ast.Image, source []byte, to func(Link) string) {
	written := n.Destination.Value(source)
	if strings.HasPrefix(written, "data:image/") && !gmhtml.IsDangerousURL(written) {
		return
	}
	dest := p.address(written, to)
	if _, local := p.resolve(written); local && dest != "" {
		n.Destination = literal(dest)
		return
	}
	if _, inLink := n.Parent().(*ast.Link); inLink || dest == "" {
		replace(n, nil)
		return
	}
	if !n.HasChildren() {
		n.AppendChild(ast.NewText(literal("image")))
	}
	replace(n, ast.NewLink(literal(dest)))
}

// address returns where a destination should point, or "" for nowhere.
func (p *Page) address(dest string, to func(Link) string) string {
	if link, ok := p.resolve(dest); ok && to != nil {
		dest = to(link)
	}
	if !isSafeAddress(dest) {
		return ""
	}
	return dest
}

func isSafeAddress(dest string) bool {
	switch schemeOf(dest) {
	case "", "http", "https", "mailto", "tel":
		return true
	}
	return false
}

// replace puts wrapper in n's place with n's children, or just the children if
// wrapper is nil.
func replace(n, wrapper ast.Node) {
	parent := n.Parent()
	for c := n.FirstChild(); c != nil; c = n.FirstChild() {
		n.RemoveChild(c)
		if wrapper != nil {
			wrapper.AppendChild(c)
		} else {
			parent.InsertBefore(n, c)
		}
	}
	if wrapper != nil {
		parent.InsertBefore(n, wrapper)
	}
	parent.RemoveChild(n)
}
