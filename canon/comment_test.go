package canon

import "testing"

func TestCommentsAreDroppedOutsideCode(t *testing.T) {
	const fenced, span, indented = "```html\n<!-- a -->\n```\n", "Write `<!--` and `-->`.\n", "Thus:\n\n    <!-- a -->\n"
	for md, want := range map[string]string{
		"a <!-- b --> c <!-- d -->\n":            "a  c \n",
		"a\n<!--\n\n```\n    b\n-->c\n" + fenced: "a\nc\n" + fenced,
		"- a\n\n    <!-- b -->\n":                "- a\n\n    \n",
		"a <!-->b --> \\<!-- c -->\n":            "a b --> \\<!-- c -->\n",
		"--> a <!-- b\n":                         "--> a <!-- b\n",
		fenced:                                   fenced,
		span:                                     span,
		indented:                                 indented,
	} {
		if got := dropComments(md); got != want {
			t.Errorf("%q became %q, want %q", md, got, want)
		}
	}
	if p := newPage("a.md", frontMatter{}, "<!-- a note -->\n# Title\n\nText.\n"); p.Markdown != "# Title\n\nText.\n" {
		t.Errorf("got %q", p.Markdown)
	}
}
