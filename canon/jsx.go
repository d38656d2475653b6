package canon

import (
	"cmp"
	"html"
	"strings"
)

// A tag is an opening, closing or self-closing JSX tag.
type tag struct {
	name          string
	attrs         []field // those whose value is literal text
	closing, void bool
}

func (t tag) attr(names ...string) string {
	for _, name := range names {
		for _, a := range t.attrs {
			if a.name == name {
				return a.value
			}
		}
	}
	return ""
}

func (t tag) isComponent() bool { return t.name == "" || t.name[0] >= 'A' && t.name[0] <= 'Z' }

// isInline reports whether the tag can stand inside a sentence without ending it.
func (t tag) isInline() bool {
	switch t.name {
	case "a", "abbr", "b", "br", "code", "del", "em", "i", "img", "kbd", "mark", "s", "small", "span", "strong", "sub", "sup", "u",
		"Badge", "Icon", "Link", "Tooltip":
		return true
	}
	return false
}

// isKnown reports whether a component's text and labels are known to be all it shows.
func (t tag) isKnown() bool {
	switch t.name {
	case "", "Accordion", "AccordionGroup", "Admonition", "Aside", "Badge", "Callout", "Card", "CardGrid", "CardGroup", "Cards", "CodeBlock",
		"CodeGroup", "Column", "Columns", "Details", "Expandable", "Fragment", "Frame", "Icon", "Image", "Link", "LinkCard", "ParamField",
		"ResponseField", "Step", "Steps", "Tab", "TabItem", "Tabs", "Tooltip", "Update":
		return true
	}
	return t.isCallout() || !t.isComponent()
}

func (t tag) isCallout() bool {
	switch t.name {
	case "Caution", "Check", "Danger", "Info", "Note", "Tip", "Warning":
		return true
	}
	return false
}

// label returns, as Markdown, the text that an opening tag shows by itself.
func (t tag) label() string {
	if t.name == "img" || t.name == "Image" {
		return "![" + escapeMarkdown(t.attr("alt")) + "](" + t.address("src") + ")"
	}
	if !t.isComponent() {
		return ""
	}
	label := t.attr("title", "label", "header", "path", "query", "body", "name", "caption", "text")
	if t.isCallout() {
		label = cmp.Or(label, t.name)
	} else if t.name == "TabItem" {
		label = cmp.Or(label, t.attr("value"))
	}
	var parts []string
	if label = escapeMarkdown(label); label != "" && t.address("href") != "" {
		parts = append(parts, "**["+label+"]("+t.address("href")+")**")
	} else if label != "" {
		parts = append(parts, "**"+label+"**")
	}
	if strings.HasSuffix(t.name, "Field") {
		for _, name := range []string{"type", "default", "required", "deprecated"} {
			if value := t.attr(name); value == "true" && name != "default" {
				parts = append(parts, "("+name+")")
			} else if value != "" {
				parts = append(parts, "("+name+": "+escapeMarkdown(value)+")")
			}
		}
	}
	if s := t.attr("description", "tip"); s != "" {
		parts = append(parts, escapeMarkdown(s))
	}
	return strings.Join(parts, " ")
}

func (t tag) address(names ...string) string { return strings.ReplaceAll(t.attr(names...), " ", "%20") }

// parseTag reads the tag that s starts with. n is how far it read, even if
// there is no tag.
func parseTag(s string) (t tag, n int, ok bool) {
	rest, closing := strings.CutPrefix(s[1:], "/")
	t.closing = closing
	t.name, rest = cutName(rest)
	if t.name == "" && !strings.HasPrefix(rest, ">") || !t.isComponent() && !isElement(t.name) {
		return t, len(s) - len(rest), false
	}
	for {
		rest = strings.TrimLeft(rest, " \t\n")
		if t.void = strings.HasPrefix(rest, "/>"); t.void || strings.HasPrefix(rest, ">") {
			return t, len(s) - len(rest) + strings.IndexByte(rest, '>') + 1, true
		}
		var name string
		name, rest = cutName(rest)
		if name != "" && !strings.HasPrefix(rest, "=") {
			t.attrs = append(t.attrs, field{name, "true"})
			continue
		}
		rest = strings.TrimPrefix(rest, "=")
		if rest == "" || !isOneOf(rest[0], `"'{`) {
			return t, len(s) - len(rest), false
		}
		size := strings.IndexByte(rest[1:], rest[0]) + 2
		if rest[0] == '{' {
			size = expressionLen(rest)
		}
		if size < 2 {
			return t, len(s), false
		}
		value, isText := rest[1:size-1], true
		if rest[0] == '{' {
			value, isText = literalOf(value)
		}
		if isText {
			t.attrs = append(t.attrs, field{name, oneLine(html.UnescapeString(value))})
		}
		rest = rest[size:]
	}
}

func cutName(s string) (name, rest string) {
	n := 0
	for n < len(s) && (isLetter(s[n]) || n > 0 && (isDigit(s[n]) || isOneOf(s[n], ".-_:"))) {
		n++
	}
	return s[:n], s[n:]
}

// expressionLen returns the length of the {expression} that s starts with, or 0.
func expressionLen(s string) int {
	depth := 0
	for i := range len(s) {
		switch s[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// literalOf returns the value of a JavaScript string, number or boolean.
func literalOf(expr string) (string, bool) {
	expr = strings.TrimSpace(expr)
	if len(expr) >= 2 && isOneOf(expr[0], "\"'`") && expr[len(expr)-1] == expr[0] {
		return expr[1 : len(expr)-1], true
	}
	return expr, expr == "true" || expr == "false" || expr != "" && strings.Trim(expr, "0123456789.") == ""
}
