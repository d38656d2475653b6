package canon

import (
	"html"
	"strings"
	"unicode/utf8"
)

const maxDescription = 200

// plainText reduces inline Markdown to its words, on one line.
func plainText(s string) string {
	if !strings.ContainsAny(s, "\\`*_~[]<&") {
		return oneLine(s)
	}
	var b strings.Builder
	b.Grow(len(s))
	var spans codeSpans
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && i+1 < len(s) && isPunct(s[i+1]):
			i++
			b.WriteByte(s[i])
		case c == '`':
			end := spans.skip(s, i)
			b.WriteString(strings.Trim(s[i:end], "`"))
			i = end - 1
		case c == '*' || c == '_' || c == '~':
			n := runOf(s[i:], c)
			before, after := i > 0 && s[i-1] > ' ', i+n < len(s) && s[i+n] > ' '
			inWord := before && after && !isPunct(s[i-1]) && !isPunct(s[i+n])
			if !before && !after || c == '_' && inWord || c == '~' && n == 1 {
				b.WriteString(s[i : i+n])
			}
			i += n - 1
		case c == '!' && strings.HasPrefix(s[i+1:], "["):
		case c == '[' && opensLink(s[i:]):
		case c == ']' && strings.HasPrefix(s[i+1:], "("):
			n := strings.IndexByte(s[i:], ')')
			if n < 0 {
				n = len(s) - i
			}
			i += n
		case c == '<' && htmlTagLen(s[i:]) > 0:
			i += htmlTagLen(s[i:]) - 1
		case c == '&':
			n := max(0, strings.IndexByte(s[i:min(i+12, len(s))], ';'))
			b.WriteString(html.UnescapeString(s[i : i+n+1]))
			i += n
		default:
			b.WriteByte(c)
		}
	}
	return oneLine(b.String())
}

func opensLink(s string) bool {
	_, after, _ := strings.Cut(s[:min(len(s), 300)], "]")
	return strings.HasPrefix(after, "(")
}

func isPunct(c byte) bool {
	return c > ' ' && c < 0x7f && !isLetter(c) && !isDigit(c)
}

func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// htmlTagLen returns the length of the tag of an HTML element that s starts
// with, or 0. A placeholder such as <bucket> is no element.
func htmlTagLen(s string) int {
	name := strings.TrimPrefix(s[1:], "/")
	n := 0
	for n < len(name) && (isLetter(name[n]) || isDigit(name[n])) {
		n++
	}
	if n == len(name) || !isOneOf(name[n], " \t\n/>") || !isElement(name[:n]) {
		return 0
	}
	end := strings.IndexAny(s[1:], "<>") + 1
	if s[end] != '>' {
		return 0
	}
	return end + 1
}

func isElement(name string) bool {
	switch name {
	case "a", "abbr", "article", "aside", "audio", "b", "blockquote", "br", "button", "caption", "center", "cite", "code", "col", "colgroup",
		"dd", "del", "details", "div", "dl", "dt", "em", "figcaption", "figure", "font", "footer", "h1", "h2", "h3", "h4", "h5", "h6",
		"header", "hr", "i", "iframe", "img", "ins", "kbd", "li", "mark", "nav", "ol", "p", "picture", "pre", "s", "samp", "script",
		"section", "small", "source", "span", "strong", "style", "sub", "summary", "sup", "svg", "table", "tbody", "td", "tfoot", "th",
		"thead", "tr", "tt", "u", "ul", "var", "video":
		return true
	}
	return false
}

// firstParagraph returns the start of the first paragraph of prose in md.
func firstParagraph(md string) string {
	var code fence
	var text string
	for line := range strings.Lines(md) {
		s := strings.TrimSpace(line)
		prose := !code.step(line) && s != "" && !isOneOf(s[0], "#|<=-") && containerPrefix(s) == 0 &&
			!strings.HasPrefix(s, "![") && !strings.HasPrefix(s, "[![")
		if prose {
			text += " " + cut(s, 8*maxDescription)
		}
		if text != "" && (!prose || len(text) > 4*maxDescription) {
			break
		}
	}
	return shorten(plainText(text), maxDescription)
}

// cut returns at most n bytes of s, ending on a whole character.
func cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// shorten cuts s to about n bytes, between words where it can.
func shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = cut(s, n)
	if i := strings.LastIndexByte(s, ' '); i > n/2 {
		s = s[:i]
	}
	return s + "…"
}
