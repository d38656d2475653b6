package canon

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v4"
)

const maxFrontMatter = 64 << 10

type field struct{ name, value string }

type frontMatter struct {
	fields []field
	date   time.Time
	order  float64
	hidden bool // a draft, or unlisted
}

// A lineError is a fault on one line of a file.
type lineError struct {
	line int
	msg  string
}

// splitFrontMatter returns the front matter and the text after it.
func splitFrontMatter(text string) (frontMatter, string, *lineError) {
	front := frontMatter{order: math.Inf(1)}
	// Blank lines above the front matter must not publish a draft.
	rest := strings.TrimLeft(text, " \t\n")
	first := 1 + strings.Count(text[:len(text)-len(rest)], "\n")
	opener, rest, _ := strings.Cut(rest, "\n")
	opener = strings.TrimRight(opener, " \t")
	parse := front.parseYAML
	switch opener {
	case "---", "---yaml":
		opener = "---"
	case "+++":
		parse = front.parseTOML
	default:
		return front, text, nil
	}
	size := 0
	for line := range strings.Lines(rest) {
		if size > maxFrontMatter {
			return front, text, &lineError{first, "the front matter is longer than 64 KiB"}
		}
		if l := strings.TrimRight(line, " \t\n"); l == opener || l == "..." {
			if err := parse(rest[:size]); err != nil {
				err.line += first
				return front, text, err
			}
			return front, rest[size+len(line):], nil
		}
		size += len(line)
	}
	return front, text, &lineError{first, "the front matter has no closing " + opener}
}

func (f *frontMatter) parseYAML(src string) *lineError {
	var docs []yaml.Node
	if err := yaml.Load([]byte(src), &docs, yaml.WithAllDocuments()); err != nil {
		var load *yaml.LoadError
		if errors.As(err, &load) {
			return &lineError{load.Mark.Line, "the front matter is not valid YAML: " + load.Message}
		}
		return &lineError{1, "the front matter is not valid YAML: " + err.Error()}
	}
	for _, doc := range docs {
		for _, root := range doc.Content {
			if root.Kind != yaml.MappingNode {
				return &lineError{root.Line, "the front matter is not a list of 'key: value' lines"}
			}
			for i := 0; i+1 < len(root.Content); i += 2 {
				key, value := root.Content[i], root.Content[i+1]
				if value.Alias != nil {
					value = value.Alias
				}
				if key.Value == "<<" {
					return &lineError{key.Line, "the front matter uses a merge key; write its keys out"}
				}
				text := value.Value
				if value.ShortTag() == "!!null" {
					text = ""
				}
				if msg := f.set(key.Value, text, value.Kind == yaml.ScalarNode); msg != "" {
					return &lineError{key.Line, msg}
				}
			}
		}
	}
	return nil
}

func (f *frontMatter) parseTOML(src string) *lineError {
	var doc map[string]any
	if err := toml.Unmarshal([]byte(src), &doc); err != nil {
		line := 1
		var decode *toml.DecodeError
		if errors.As(err, &decode) {
			line, _ = decode.Position()
		}
		return &lineError{line, "the front matter is not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	}
	for key, value := range doc {
		text, scalar := fmt.Sprint(value), true
		switch v := value.(type) {
		case time.Time:
			text = v.Format(time.RFC3339)
		case []any, map[string]any:
			scalar = false
		}
		if msg := f.set(key, text, scalar); msg != "" {
			return &lineError{1, msg}
		}
	}
	return nil
}

// set records one top-level key, and says what is wrong with it, if anything.
func (f *frontMatter) set(key, value string, scalar bool) string {
	switch name := strings.ToLower(key); name {
	case "draft", "unlisted", "hidden", "private", "published":
		on, ok := parseSwitch(value)
		if !ok || !scalar {
			return key + " must be true or false"
		}
		f.hidden = f.hidden || value != "" && on != (name == "published")
	case "date":
		for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05 -0700", "2006-01-02 15:04"} {
			if t, err := time.Parse(layout, value); err == nil {
				f.date = t
			}
		}
	case "order", "sidebar_position", "nav_order", "weight":
		if n, err := strconv.ParseFloat(value, 64); err == nil && n < f.order {
			f.order = n
		}
	}
	if scalar {
		f.fields = append(f.fields, field{key, value})
	}
	return ""
}

func parseSwitch(s string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0", "":
		return false, true
	}
	return false, false
}
