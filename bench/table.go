package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A table is one block of docs/performance.md.
type table struct {
	name, note string
	rows       [][]string // the first is the header
}

func (l *lab) table(name string, header ...string) *table {
	if i := slices.IndexFunc(l.tables, func(t *table) bool { return t.name == name }); i >= 0 {
		return l.tables[i]
	}
	t := &table{name: name, rows: [][]string{header}}
	l.tables = append(l.tables, t)
	return t
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) String() string {
	var b strings.Builder
	for i, row := range t.rows {
		fmt.Fprintf(&b, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&b, "|%s\n", strings.Repeat("---|", len(row)))
		}
	}
	if t.note != "" {
		fmt.Fprintf(&b, "\n%s\n", t.note)
	}
	return b.String()
}

// rewrite replaces what stands between each table's markers in file.
func rewrite(file string, tables []*table) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	text := string(data)
	for _, t := range tables {
		begin, end := "<!-- "+t.name+" -->\n", "<!-- end -->"
		before, rest, _ := strings.Cut(text, begin)
		_, after, ok := strings.Cut(rest, end)
		if !ok {
			return fmt.Errorf("%s has no place for the table %q", file, t.name)
		}
		text = before + begin + t.String() + end + after
	}
	return os.WriteFile(file, []byte(text), 0o644)
}

// A unit says how a figure is written, and which way is better.
type unit struct {
	format func(float64) string
	more   bool
}

var (
	duration  = unit{format: seconds}
	memory    = unit{format: megabytes}
	perSecond = unit{func(v float64) string { return figure(v) + "/s" }, true}
	score     = unit{func(v float64) string { return fmt.Sprintf("%.3f", v) }, true}
)

func seconds(v float64) string {
	if v < 1 {
		return figure(v*1000) + " ms"
	}
	return figure(v) + " s"
}

func megabytes(v float64) string { return figure(v/1e6) + " MB" }

// figure writes v with two significant digits, or three from 100 on.
func figure(v float64) string {
	switch {
	case v < 1:
		return fmt.Sprintf("%.2f", v)
	case v < 10:
		return fmt.Sprintf("%.1f", v)
	}
	step := math.Pow10(max(0, int(math.Log10(v))-2))
	text := strconv.FormatFloat(math.Round(v/step)*step, 'f', 0, 64)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// compare adds a row to the table of peers. The ratio is above 1 where foyer
// does better; target is the least that it should be, or 0 for none.
func (l *lab) compare(work string, u unit, ours float64, peer string, theirs, target float64) {
	ratio := theirs / ours
	if u.more {
		ratio = ours / theirs
	}
	goal := ""
	if target > 0 {
		if goal = fmt.Sprintf("%.2gx", target); ratio < target {
			goal += ", **missed**"
		}
	}
	shown := figure(ratio)
	if ratio < 10 {
		shown = fmt.Sprintf("%.2f", ratio)
	}
	t := l.table("peers", "Work", "foyer", "Peer", "Peer's figure", "Ratio", "Target")
	t.note = "Measured on " + l.machine + "."
	t.add(work, u.format(ours), peer, u.format(theirs), shown+"x", goal)
}
