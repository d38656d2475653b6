package canon

import "strings"

// dropComments removes the HTML comments that are outside code. Authors put
// notes there that they expect no reader to see.
func dropComments(md string) string {
	const opener, closer = "<!--", "-->"
	lastCloser := strings.LastIndex(md, closer)
	if lastCloser < 0 {
		return md
	}
	var out strings.Builder
	var code fence
	inList := false
	copied, end := 0, 0
	for line := range strings.Lines(md) {
		start := end
		if end += len(line); end <= copied || start >= copied && code.step(line) {
			continue
		}
		if indented := strings.HasPrefix(line, "    ") || line[0] == '\t'; indented && !inList && start >= copied {
			continue // an indented code block
		} else if !isBlank(line) && line[0] != ' ' && line[0] != '\t' {
			inList = strings.Trim(line[:containerPrefix(line)], "> ") != ""
		}
		var spans codeSpans
		for i := max(0, copied-start); i < len(line); i++ {
			switch {
			case line[i] == '\\':
				i++
			case line[i] == '`':
				i = spans.skip(line, i) - 1
			case strings.HasPrefix(line[i:], opener) && start+i+2 <= lastCloser:
				out.WriteString(md[copied : start+i])
				from := start + i + 2 // "<!-->" is a whole comment
				copied = from + strings.Index(md[from:], closer) + len(closer)
				i = copied - start - 1
			}
		}
	}
	if copied == 0 {
		return md
	}
	return out.String() + md[copied:]
}
