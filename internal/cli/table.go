package cli

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/foyer/foyer/internal/plain"
)

// A table aligns columns of other people's text.
type table struct {
	out io.Writer
	buf bytes.Buffer
	w   *tabwriter.Writer
}

func newTable(out io.Writer) *table {
	t := &table{out: out}
	t.w = tabwriter.NewWriter(&t.buf, 0, 0, 2, ' ', 0)
	return t
}

func (t *table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = plain.Line(cell)
	}
	fmt.Fprintln(t.w, strings.Join(cells, "\t"))
}

func (t *table) flush() {
	_ = t.w.Flush() // into memory
	var text strings.Builder
	for line := range strings.Lines(t.buf.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	io.WriteString(t.out, text.String())
}
