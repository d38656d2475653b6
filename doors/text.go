package doors

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
)

const (
	maxAgentLines = 512
	maxAgentLine  = 4096
)

// A Field is one line of agent.txt.
type Field struct{ Key, Value string }

// AgentText is the document at [PathAgentText].
type AgentText []Field

// FixedFields returns the keys of agent.txt that have one possible value. None
// is mandatory.
func FixedFields() AgentText {
	return AgentText{
		{"Convention", "agent.txt/v0.1 (proposed)"},
		{"Discovery-Format", "agenttool-discovery/v1"},
		{"XENIA-Surface-Profile", "xenia-surface/0.1"},
		{"Rights-Baseline", "xenia.rights/0.1"},
		{"Castle-Automatic-Action", "never"},
	}
}

// Get returns the value of key, in any case, or "".
func (t AgentText) Get(key string) string {
	for _, f := range t {
		if strings.EqualFold(f.Key, key) {
			return f.Value
		}
	}
	return ""
}

func (t AgentText) String() string {
	var b strings.Builder
	for _, f := range t {
		b.WriteString(f.Key + ": " + f.Value + "\n")
	}
	return b.String()
}

// ParseAgentText returns the well-formed lines of data, and an error that joins
// one error for each of the others.
func ParseAgentText(data []byte) (AgentText, error) {
	var text AgentText
	var errs []error
	n := 0
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if n++; n > maxAgentLines {
			errs = append(errs, fmt.Errorf("has more than %d lines", maxAgentLines))
			break
		}
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch fixed := FixedFields().Get(key); {
		case len(line) > maxAgentLine:
			errs = append(errs, fmt.Errorf("line %d is longer than %d bytes", n, maxAgentLine))
		case line == "" || line[0] == '#':
		case value == "" || !matches(`^[A-Za-z][A-Za-z0-9-]{0,63}$`, key):
			errs = append(errs, fmt.Errorf(`line %d is not "Key: value": %s`, n, show(line)))
		case text.Get(key) != "":
			errs = append(errs, fmt.Errorf("line %d repeats %s", n, key))
		case fixed != "" && value != fixed:
			errs = append(errs, fmt.Errorf("line %d: %s must be %s, not %s", n, key, show(fixed), show(value)))
		default:
			text = append(text, Field{key, value})
		}
	}
	return text, errors.Join(errs...)
}

// A Sitemap is the document at [PathSitemap], for encoding/xml.
type Sitemap struct {
	XMLName xml.Name     `xml:"http://www.sitemaps.org/schemas/sitemap/0.9 urlset"`
	URLs    []SitemapURL `xml:"url"`
}

// A SitemapURL is one entry of a [Sitemap].
type SitemapURL struct {
	Loc string `xml:"loc"`
}
