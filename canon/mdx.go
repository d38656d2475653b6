package canon

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	maxPartials    = 100 // for one page, however they nest
	maxMDXProblems = 20
)

// isMDX reports whether a page uses MDX. Docusaurus allows it in .md files,
// which then import from the theme.
func isMDX(name, body string) bool {
	if strings.EqualFold(path.Ext(name), ".mdx") {
		return true
	}
	first, _, _ := strings.Cut(strings.TrimLeft(body, "\n"), "\n")
	return strings.HasPrefix(first, "import ") && strings.Contains(first, " from ") && strings.ContainsAny(first, `"'`) ||
		strings.Contains(body, "\nimport Tabs from '@theme/")
}

// A flattener turns one page's MDX into Markdown. It runs no JavaScript:
// components give their labels and children, and partials their text.
type flattener struct {
	folder   *folder
	out      []byte
	problems []Problem
	partials []string // every file included
	open     []string // the files being read
	size     int      // of the partials
}

// An mdxFile is a page or a partial while it is being flattened.
type mdxFile struct {
	*flattener
	name    string
	text    string // with its front matter, so that lines count true
	at      int
	imports map[string]string
	budget  int // bytes that may still be read in vain, which keeps the work linear

	code   fence
	indent int  // columns that belong to components, not to Markdown
	inList bool // further indentation has meaning
	href   string
}

func (f *flattener) flatten(name, text, body string) {
	f.open = append(f.open, name)
	m := &mdxFile{flattener: f, name: name, text: text, at: len(text) - len(body), imports: map[string]string{}, budget: 8 * len(text)}
	for m.at < len(text) {
		m.line()
	}
	if m.code.length > 0 {
		m.endLine()
		m.write(strings.Repeat(string(m.code.char), m.code.length) + "\n")
	}
	f.open = f.open[:len(f.open)-1]
}

func (f *flattener) write(s string) { f.out = append(f.out, s...) }

func (f *flattener) atLineStart() bool { return len(f.out) == 0 || f.out[len(f.out)-1] == '\n' }

func (f *flattener) endLine() {
	if !f.atLineStart() {
		f.out = append(bytes.TrimRight(f.out, " \t"), '\n')
	}
}

func (f *flattener) endBlock() {
	if f.endLine(); len(f.out) > 0 && !bytes.HasSuffix(f.out, []byte("\n\n")) {
		f.write("\n")
	}
}

func (m *mdxFile) warn(format string, args ...any) {
	msg := fmt.Sprintf(format, args...)
	if len(m.problems) < maxMDXProblems && !slices.ContainsFunc(m.problems, func(p Problem) bool { return p.Message == msg }) {
		m.problems = append(m.problems, Problem{Path: m.name, Line: 1 + strings.Count(m.text[:m.at], "\n"), Message: msg})
	}
}

// restOfLine returns the text up to and including the next newline.
func (m *mdxFile) restOfLine() string {
	rest := m.text[m.at:]
	if i := strings.IndexByte(rest, '\n'); i >= 0 {
		return rest[:i+1]
	}
	return rest
}

// dedent removes up to limit columns of indentation, and says how many it removed.
func dedent(line string, limit int) (string, int) {
	width := 0
	for ; line != "" && width < limit && (line[0] == ' ' || line[0] == '\t'); line = line[1:] {
		if width++; line[0] == '\t' {
			width += -width & 3
		}
	}
	return line, width
}

func (m *mdxFile) line() {
	raw := m.restOfLine()
	if m.code.length > 0 {
		line, _ := dedent(raw, m.indent)
		m.code.step(line)
		m.write(line)
		m.at += len(raw)
		return
	}
	text, width := dedent(raw, 4*len(raw))
	if isBlank(text) {
		m.endBlock()
		m.at += len(raw)
		return
	}
	if width == 0 && m.statement() {
		return
	}
	// MDX has no indented code, so indentation matters only within a list.
	if !m.inList || width <= m.indent {
		m.indent, m.inList = width, containerPrefix(text) > 0
	}
	line, _ := dedent(raw, m.indent)
	if m.code.step(line) {
		m.write(line)
		m.at += len(raw)
		return
	}
	m.at += len(raw) - len(line)
	m.prose()
}

// statement skips an import or export, and remembers the partials it names.
func (m *mdxFile) statement() bool {
	rest := m.text[m.at:]
	if !strings.HasPrefix(rest, "import ") && !strings.HasPrefix(rest, "export ") {
		return false
	}
	words := strings.Fields(m.restOfLine())
	if len(words) < 2 {
		return false
	}
	quoted := strings.ContainsAny(words[len(words)-1], `"'`)
	switch {
	case words[0] == "export" && slices.Contains([]string{"const", "let", "var", "default", "function", "async", "class", "*"}, words[1]):
	case words[1][0] == '{':
	case words[0] == "import" && (quoted && (len(words) == 2 || slices.Contains(words, "from")) || strings.HasSuffix(words[1], ",")):
	default:
		return false // a sentence that starts with that word
	}
	depth, n := 0, 0
	for line := range strings.Lines(rest) {
		if depth <= 0 && n > 0 && (isBlank(line) || words[0] == "import") {
			break
		}
		n += len(line)
		depth += strings.Count(line, "{") + strings.Count(line, "(") - strings.Count(line, "}") - strings.Count(line, ")")
	}
	if depth > 0 {
		m.warn("this %s never ends, so it is kept as text", words[0])
		n = len(m.restOfLine())
		if m.budget -= len(rest); m.budget < 0 {
			n = len(rest)
		}
		m.write(rest[:n])
	} else if source := strings.Trim(words[len(words)-1], `"';`); isPageFile(source) && len(words) > 3 {
		m.imports[strings.Trim(words[1], ",")] = source
	}
	m.at += n
	return true
}

// prose copies the rest of a line, and further lines that a tag or comment runs into.
func (m *mdxFile) prose() {
	var spans codeSpans
	for line := m.restOfLine(); line != ""; {
		n := strings.IndexAny(line, "\\`<{")
		switch {
		case n < 0:
			n = len(line)
		case n > 0:
		case line[0] == '\\':
			n = min(2, len(line))
		case line[0] == '`':
			n = spans.skip(line, 0)
		default:
			if n = m.markup(); n == 0 {
				n = 1
				break
			}
			if m.atLineStart() {
				n += runOf(m.text[m.at+n:], ' ')
			}
			if m.at += n; n < len(line) {
				line = line[n:]
			} else {
				line, spans = m.restOfLine(), codeSpans{}
			}
			continue
		}
		if line == "\n" {
			m.endLine()
		} else {
			m.write(line[:n])
		}
		m.at, line = m.at+n, line[n:]
	}
}

// markup handles the comment, string or tag at m.at and returns its length, or 0.
func (m *mdxFile) markup() int {
	rest := m.text[m.at:]
	if m.budget < 0 {
		return 0
	}
	for _, ends := range [][2]string{{"{/*", "*/}"}, {"{ /*", "*/ }"}, {"<!--", "-->"}, {`{"`, `"}`}, {"{'", "'}"}} {
		if after, ok := strings.CutPrefix(rest, ends[0]); ok {
			inside, _, ok := strings.Cut(after, ends[1])
			isString := len(ends[0]) == 2
			if !ok || isString && strings.ContainsAny(inside, "\n"+ends[0][1:]) {
				m.budget -= len(inside)
				return 0
			}
			if isString {
				m.write(escapeMarkdown(inside))
			}
			return len(ends[0]) + len(inside) + len(ends[1])
		}
	}
	if rest[0] != '<' {
		return 0
	}
	t, n, ok := parseTag(rest)
	// Promise<Response> is a type, not a component.
	if !ok || t.isComponent() && !t.isKnown() && !t.closing && !t.void && m.at > 0 && isLetter(m.text[m.at-1]) {
		m.budget -= n
		return 0
	}
	if (t.name == "style" || t.name == "script") && !t.closing && !t.void {
		if end := strings.Index(rest[n:], "</"+t.name); end >= 0 {
			return n + end
		}
		m.budget -= len(rest)
	}
	m.tag(t)
	return n
}

func (m *mdxFile) tag(t tag) {
	source := m.imports[t.name]
	if source == "" && !t.isKnown() && !t.closing {
		m.warn("unknown component <%s>: only its text is kept", t.name)
	}
	inSentence := !t.isKnown() && source == "" && !m.atLineStart()
	if t.isInline() || inSentence {
		m.inline(t)
		return
	}
	m.endBlock()
	m.inList = false
	switch {
	case t.closing:
	case source != "":
		m.include(source)
		m.endBlock()
	case len(t.name) == 2 && t.name[0] == 'h' && isDigit(t.name[1]):
		m.write(strings.Repeat("#", int(t.name[1]-'0')) + " ")
	default:
		m.write(t.label())
		m.endBlock()
	}
}

func (m *mdxFile) inline(t tag) {
	switch t.name {
	case "code", "kbd":
		m.write("`")
	case "br":
		m.write(" ")
	case "a", "Link":
		if t.closing && m.href != "" {
			m.write("](" + m.href + ")")
		}
		if m.href = t.address("href", "to"); t.void {
			m.href = ""
		} else if m.href != "" {
			m.write("[")
		}
	default:
		if label := t.label(); label != "" && !t.closing {
			m.write(label + " ")
		}
	}
}

// include flattens the partial that an import names.
func (m *mdxFile) include(source string) {
	name := path.Join(path.Dir(m.name), source)
	if strings.HasPrefix(source, "/") {
		name = path.Clean(source)[1:]
	} else if below, ok := strings.CutPrefix(source, "@site/"); ok {
		_, name, _ = strings.Cut(below, "/")
	}
	if slices.Contains(m.open, name) || len(m.partials) >= maxPartials || m.size > MaxFileSize {
		m.warn("%s is left out: it includes itself, or the page has too many partials", source)
		return
	}
	if _, ok := slices.BinarySearch(m.folder.pages, name); !ok {
		m.warn("%s is left out: it is not a page in the docs folder", source)
		return
	}
	m.partials = append(m.partials, name)
	text, front, body, fault := m.folder.readPage(name)
	if m.size += len(text); fault != nil || front.hidden {
		m.warn("%s is left out: it is not published", source)
		return
	}
	if isMDX(name, body) {
		m.flatten(name, text, body)
	} else {
		m.write(body)
	}
}
