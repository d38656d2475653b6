// Package plain makes other people's text safe to print on a terminal.
package plain

import (
	"strings"
	"unicode"
)

// Line returns s with every control character, line break and text-direction
// override replaced, so that it can neither move the cursor nor forge a line.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || r == '\r' {
			return ' '
		}
		return visible(r)
	}, s)
}

// Text is like [Line] but keeps newlines and tabs.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '\n', '\t':
			return r
		case '\r':
			return -1
		}
		return visible(r)
	}, s)
}

// Excerpt is like [Line] but cuts s to at most n characters.
func Excerpt(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return Line(s[:i]) + "…"
		}
	}
	return Line(s)
}

func visible(r rune) rune {
	if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
		return unicode.ReplacementChar
	}
	return r
}
