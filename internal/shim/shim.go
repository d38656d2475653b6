// Package shim starts the .cmd and .bat files that stand for programs on
// Windows. Their arguments pass through cmd.exe, which has quoting rules of its own.
package shim

import (
	"errors"
	"path/filepath"
	"strings"
)

// Is reports whether path names a batch file.
func Is(path string) bool {
	ext := strings.ToLower(filepath.Ext(path))
	return ext == ".cmd" || ext == ".bat"
}

// CommandLine returns the command line with which cmd.exe runs the batch file
// and hands it args unchanged.
func CommandLine(path string, args []string) (string, error) {
	var b strings.Builder
	b.WriteString(`cmd.exe /d /e:on /v:off /s /c "`)
	for i, word := range append([]string{path}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", errors.New(path + " is a batch file, which cannot take an argument with a line break\npass that text on standard input")
		}
		if i > 0 {
			b.WriteByte(' ')
		}
		// Doubling a quote keeps cmd.exe inside the quoted text, where only a
		// percent sign is special.
		b.WriteByte('"')
		slashes := 0
		for _, r := range word {
			switch r {
			case '"':
				b.WriteString(strings.Repeat(`\`, slashes) + `"`)
			case '%':
				b.WriteString("%%cd:~,") // with the sign itself, an empty substring, which ends any name
			}
			if slashes++; r != '\\' {
				slashes = 0
			}
			b.WriteRune(r)
		}
		b.WriteString(strings.Repeat(`\`, slashes) + `"`)
	}
	return b.String() + `"`, nil
}
