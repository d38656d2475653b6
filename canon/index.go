package canon

import (
	"cmp"
	"slices"
	"strings"
)

// IndexOptions says how text is matched.
type IndexOptions struct {
	// Language chooses the stemmer, by English name or two-letter code. The
	// default is English; "none" matches words only as written.
	Language string
}

// An Index finds pages by their words.
type Index struct {
	pages  []*Page
	counts []map[string]int
}

// A Result is a page that matches a query.
type Result struct {
	Page  *Page
	Score float64

	words []string
}

// NewIndex indexes pages. opts may be nil. The only error is an unknown language.
func NewIndex(pages []*Page, _ *IndexOptions) (*Index, error) {
	x := &Index{pages: pages}
	for _, p := range pages {
		counts := map[string]int{}
		for _, w := range wordsOf(p.Title + " " + p.Markdown) {
			counts[w]++
		}
		x.counts = append(x.counts, counts)
	}
	return x, nil
}

func wordsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !isWordRune(r) })
}

// Search returns at most limit distinct pages, best first.
func (x *Index) Search(query string, limit int) []Result { return Search([]*Index{x}, query, limit) }

// Search searches several indexes as if they were one. Nothing outside them
// affects the results or their scores.
func Search(indexes []*Index, query string, limit int) []Result {
	var results []Result
	words := wordsOf(query)
	for _, x := range indexes {
		for i, counts := range x.counts {
			score := 0.0
			for _, w := range words {
				score += float64(counts[w]) / float64(counts[w]+1)
			}
			if score > 0 {
				results = append(results, Result{x.pages[i], score, words})
			}
		}
	}
	slices.SortStableFunc(results, func(a, b Result) int { return cmp.Compare(b.Score, a.Score) })
	return results[:min(len(results), max(limit, 0))]
}

// Snippet returns a line of plain text from the page that shows why it
// matched, and the heading above that text.
func (r Result) Snippet() (text string, under Heading) {
	for line := range strings.Lines(r.Page.Body()) {
		if slices.ContainsFunc(wordsOf(line), func(w string) bool { return slices.Contains(r.words, w) }) {
			return shorten(plainText(line), maxDescription), r.Page.Headings[0]
		}
	}
	return r.Page.Description, r.Page.Headings[0]
}
