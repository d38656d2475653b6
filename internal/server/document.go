package server

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/foyer/foyer/internal/keyerr"
)

const (
	maxFileSize = 32 << 20
	// maxMistakes keeps one slip in a generated file from filling the screen.
	maxMistakes = 100
)

// A document is one parsed YAML file.
type document struct {
	name string
	size int
	root *yaml.Node
}

func readDocument(name string) (*document, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB\nsplit it up with include", name, maxFileSize>>20)
	}
	return parseDocument(name, data)
}

// parseDocument takes a file with nothing in it as an empty mapping.
func parseDocument(name string, data []byte) (*document, error) {
	doc := &document{name: name, size: len(data), root: &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}}
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for found := false; ; {
		var n yaml.Node
		err := loader.Load(&n)
		if errors.Is(err, io.EOF) {
			return doc, nil
		}
		if err != nil {
			return nil, syntaxMistake(name, data, err)
		}
		if len(n.Content) == 0 || n.Content[0].ShortTag() == "!!null" {
			continue
		}
		if found {
			return nil, doc.mistake(n.Content[0], nil, "a second YAML document starts here\nremove the '---' above it")
		}
		doc.root, found = n.Content[0], true
	}
}

func syntaxMistake(name string, data []byte, err error) mistake {
	m := mistake{file: name, line: 1, column: 1, message: err.Error()}
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return m
	}
	m.message = "not valid YAML: " + e.Message
	if e.Mark.Line == 0 { // the bytes are not text, and only their offset is known
		before := data[:min(e.Mark.Index, len(data))]
		m.line += bytes.Count(before, []byte("\n"))
		m.column = len(before) - bytes.LastIndexByte(before, '\n')
		m.message += "\nsave the file as UTF-8"
		return m
	}
	m.line, m.column = e.Mark.Line, max(e.Mark.Column, 1)
	if e.ContextMsg != "" && e.ContextMark.Line > 0 && e.ContextMark.Line != e.Mark.Line {
		m.message += fmt.Sprintf(" (%s that starts on line %d)", e.ContextMsg, e.ContextMark.Line)
	}
	m.message += "\n" + syntaxHint(data, e.ContextMark.Line, m.line)
	return m
}

// syntaxHint looks for the usual slips of pasting, from the line where the
// broken construct starts to the one where the parser gave up.
func syntaxHint(data []byte, from, to int) string {
	from = min(cmp.Or(from, to-1), to)
	n, unclosed := 0, 0
	for line := range bytes.Lines(data) {
		switch n++; {
		case n <= to && opensQuote(line):
			unclosed = cmp.Or(unclosed, n)
		case n < from || n > to:
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return fmt.Sprintf("line %d is indented with a tab; use spaces", n)
		case bytes.Contains(line, []byte("\u00a0")):
			return fmt.Sprintf("line %d holds a no-break space; type an ordinary one", n)
		case bytes.HasPrefix(line, []byte("```")):
			return fmt.Sprintf("line %d is a Markdown fence; remove it", n)
		}
	}
	const usual = "check the indentation here and on the line above, and quote text that holds ': ' or starts with a symbol"
	if unclosed > 0 {
		return fmt.Sprintf("line %d opens a quote and does not close it; if that is meant,\n%s", unclosed, usual)
	}
	return usual
}

// opensQuote reports whether a key's value starts with a quote that its line never closes.
func opensQuote(line []byte) bool {
	_, value, _ := bytes.Cut(line, []byte(": "))
	value = bytes.TrimSpace(value)
	return len(value) > 0 && (value[0] == '"' || value[0] == '\'') && bytes.Count(value, value[:1]) == 1
}

// beside resolves a path written in the document.
func (doc *document) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(doc.name), path)
}

// find returns the node at path or, for a missing key, the nearest one above.
// A key stands for its value unless that is a scalar.
func (doc *document) find(path keyerr.Path) *yaml.Node {
	n, place := doc.root, doc.root
	for _, step := range path {
		n = resolve(n)
		if i, err := strconv.Atoi(step); err == nil && n.Kind == yaml.SequenceNode && i >= 0 && i < len(n.Content) {
			n, place = n.Content[i], n.Content[i]
			continue
		}
		if n.Kind != yaml.MappingNode {
			break
		}
		entries := (&decoder{doc: doc}).entries(n, nil)
		i := slices.IndexFunc(entries, func(e entry) bool { return e.key.Value == step })
		if i < 0 {
			break
		}
		n, place = entries[i].value, entries[i].key
		if n.Kind == yaml.ScalarNode && n.Value != "" {
			place = n
		}
	}
	return place
}

// A mistake is something wrong at a place in a file.
type mistake struct {
	file         string
	line, column int
	path         keyerr.Path
	message      string
	// meant is the key that a misspelt one stands for.
	meant string
}

func (doc *document) mistake(n *yaml.Node, path keyerr.Path, message string) mistake {
	return mistake{file: doc.name, line: n.Line, column: n.Column, path: path, message: message}
}

func (m mistake) Error() string {
	return fmt.Sprintf("%s:%d:%d: %v", m.file, m.line, m.column, &keyerr.Error{Path: m.path, Message: m.message})
}

// report makes one error of the mistakes, in the order of the files.
func report(mistakes []mistake) error {
	switch len(mistakes) {
	case 0:
		return nil
	case 1:
		return mistakes[0]
	}
	slices.SortStableFunc(mistakes, func(a, b mistake) int {
		return cmp.Or(cmp.Compare(a.file, b.file), a.line-b.line, a.column-b.column)
	})
	var b strings.Builder
	fmt.Fprintf(&b, "the configuration has %d mistakes", len(mistakes))
	for _, m := range mistakes[:min(len(mistakes), maxMistakes)] {
		b.WriteString("\n" + strings.ReplaceAll(m.Error(), "\n", "\n  "))
	}
	if rest := len(mistakes) - maxMistakes; rest > 0 {
		fmt.Fprintf(&b, "\nand %d more", rest)
	}
	return errors.New(b.String())
}
