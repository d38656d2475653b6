package canon

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Loading needs only a page's headings and link destinations. One pass over
// its lines finds them in linear time, at a fraction of the cost of a syntax
// tree, which is built only when a page is rendered.

// A span is the place of a link's destination in a page's Markdown.
type span struct{ start, end int }

// A fence follows fenced code blocks from line to line.
type fence struct {
	char   byte
	length int // 0 outside a block
	indent int
}

// step reports whether line opens, continues or closes a fenced block.
func (f *fence) step(line string) bool {
	if f.length > 0 {
		s := strings.TrimLeft(line, " \t>")
		if n := runOf(s, f.char); n >= f.length && len(line)-len(s) < f.indent+4 && isBlank(s[n:]) {
			f.length = 0
		}
		return true
	}
	s := line[containerPrefix(line):]
	if s == "" || s[0] != '`' && s[0] != '~' {
		return false
	}
	n := runOf(s, s[0])
	if n < 3 || s[0] == '`' && strings.Contains(s[n:], "`") {
		return false
	}
	*f = fence{s[0], n, len(line) - len(s)}
	return true
}

// containerPrefix returns the length of a line's indentation, quote marks and list markers.
func containerPrefix(line string) int {
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == ' ' || c == '\t' || c == '>':
		case (c == '-' || c == '+' || c == '*') && strings.HasPrefix(line[i+1:], " "):
		case c >= '0' && c <= '9':
			rest := strings.TrimLeft(line[i:], "0123456789")
			if !strings.HasPrefix(rest, ". ") && !strings.HasPrefix(rest, ") ") {
				return i
			}
			i = len(line) - len(rest)
		default:
			return i
		}
	}
	return len(line)
}

func runOf(s string, c byte) int {
	n := 0
	for n < len(s) && s[n] == c {
		n++
	}
	return n
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

// codeSpans skips the code spans of one line. It remembers the lengths of
// backtick runs that have no partner, so that none is searched for twice.
type codeSpans struct{ unpaired uint64 }

// skip returns the end of the code span, or of the lone run of backticks, at s[i].
func (c *codeSpans) skip(s string, i int) int {
	n := runOf(s[i:], '`')
	if n >= 64 || c.unpaired&(1<<n) != 0 {
		return i + n
	}
	for j := i + n; ; {
		k := strings.IndexByte(s[j:], '`')
		if k < 0 {
			c.unpaired |= 1 << n
			return i + n
		}
		m := runOf(s[j+k:], '`')
		if j += k + m; m == n {
			return j
		}
	}
}

// outline finds the headings and link destinations of md.
func outline(md string) (headings []Heading, links []span) {
	var code fence
	end := 0
	lone := -1 // start of the previous line, if it began a paragraph
	afterBreak := true
	for line := range strings.Lines(md) {
		start := end
		end += len(line)
		previous := lone
		lone = -1
		s := strings.TrimSpace(line)
		if code.step(line) || s == "" {
			afterBreak = true
			continue
		}
		links = appendLinks(links, line, start)
		indented := strings.HasPrefix(line, "    ") || line[0] == '\t'
		switch n := runOf(s, '#'); {
		case indented:
		case n >= 1 && n <= 6 && (n == len(s) || s[n] == ' ' || s[n] == '\t'):
			s = s[n:]
			if t := strings.TrimRight(s, "#"); strings.HasSuffix(t, " ") {
				s = t
			}
			headings = append(headings, newHeading(n, s, start, end))
			afterBreak = true
			continue
		case previous >= 0 && (runOf(s, '=') == len(s) || runOf(s, '-') == len(s)):
			level := 1
			if s[0] == '-' {
				level = 2
			}
			headings = append(headings, newHeading(level, md[previous:start], previous, end))
			afterBreak = true
			continue
		case afterBreak && containerPrefix(s) == 0 && s[0] != '<' && s[0] != '-':
			lone = start
		}
		afterBreak = false
	}
	return headings, links
}

func newHeading(level int, text string, start, end int) Heading {
	h := Heading{Level: level, start: start, end: end}
	text, h.ID = cutHeadingID(strings.TrimSpace(text))
	h.Text = plainText(text)
	return h
}

// cutHeadingID splits off a trailing {#id}.
func cutHeadingID(s string) (text, id string) {
	if i := strings.LastIndex(s, "{#"); i >= 0 && strings.HasSuffix(s, "}") {
		return strings.TrimSpace(s[:i]), anchorOf(s[i+2 : len(s)-1])
	}
	return s, ""
}

// nameHeadings gives each heading an id of its own, as GitHub would.
func nameHeadings(headings []Heading) {
	seen := make(map[string]int, len(headings))
	for i := range headings {
		h := &headings[i]
		if h.ID == "" {
			h.ID = anchorOf(h.Text)
		}
		if h.ID == "" {
			h.ID = "section"
		}
		for base := h.ID; seen[h.ID] > 0; seen[base]++ {
			h.ID = base + "-" + strconv.Itoa(seen[base])
		}
		seen[h.ID]++
	}
}

func anchorOf(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || isWordRune(r):
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// appendLinks adds the destinations on a line that starts at offset.
func appendLinks(links []span, line string, offset int) []span {
	if !strings.Contains(line, "]") {
		return links
	}
	var spans codeSpans
	for i := 0; i < len(line)-1; i++ {
		switch line[i] {
		case '\\':
			i++
		case '`':
			i = spans.skip(line, i) - 1
		case ']':
			if line[i+1] != '(' && (line[i+1] != ':' || !isDefinitionLabel(line[:i])) {
				continue
			}
			start, end := destinationAt(line, i+2)
			if end > start {
				links = append(links, span{offset + start, offset + end})
			}
			i = end - 1
		}
	}
	return links
}

func isDefinitionLabel(s string) bool {
	if len(s) > 1000 {
		return false
	}
	s = strings.TrimLeft(s, " ")
	return strings.HasPrefix(s, "[") && !strings.HasPrefix(s, "[^") && !strings.Contains(s, "]")
}

// destinationAt returns the bounds of the destination at or after line[i],
// without its angle brackets.
func destinationAt(line string, i int) (start, end int) {
	i += runOf(line[i:], ' ')
	if strings.HasPrefix(line[i:], "<") {
		if n := strings.IndexAny(line[i+1:], "<>"); n >= 0 && line[i+1+n] == '>' {
			return i + 1, i + 1 + n
		}
		return i, i
	}
	depth := 0
	for end = i; end < len(line) && line[end] > ' '; end++ {
		switch line[end] {
		case '\\':
			if end+1 < len(line) && line[end+1] > ' ' {
				end++
			}
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i, end
			}
		}
	}
	return i, end
}
