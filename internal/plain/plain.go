// Package plain makes other people's text safe to print on a terminal.
package plain

import (
	"fmt"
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

// Redact hides the secrets that s quotes, as they are or with their slashes
// escaped as in JSON. Call it before cutting s, which could split one.
func Redact(s string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			s = strings.NewReplacer(secret, "[secret]", strings.ReplaceAll(secret, "/", `\/`), "[secret]").Replace(s)
		}
	}
	return s
}

// JSON returns encoded JSON with the characters that [Text] replaces escaped
// instead. It decodes to the same value.
func JSON(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if r >= ' ' && visible(r) != r {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func visible(r rune) rune {
	if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
		return unicode.ReplacementChar
	}
	return r
}
