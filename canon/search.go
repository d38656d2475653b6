package canon

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
)

// Ranking has three stages: BM25F picks candidates, the leaders gain for
// holding the query's words close together, and, when no leader holds them
// all, pages on the same subject as the leaders gain too.
const (
	saturation  = 1.5 // BM25's k1
	lengthBias  = 0.8 // BM25's b
	titleWeight = 3

	candidates = 40

	closeReads   = 12 // candidates whose positions are read
	window       = 20 // words
	windowWeight = 0.15
	phraseWeight = 0.2

	leaders        = 5
	feedbackWeight = 4

	maxQueryTerms  = 64
	maxCorrections = 3
)

// A Result is a page that matches a query.
type Result struct {
	Page *Page
	// Score orders the results of one search, and means nothing beyond it.
	Score float64

	query *query
}

type query struct {
	language language
	terms    []queryTerm
	indexes  []*Index
	pages    int
	slope    float64 // how much each word of a page adds to its damping
}

type queryTerm struct {
	term string
	idf  float64
}

type candidate struct {
	index   *Index
	doc     *doc
	key     uint32
	score   float64
	covered float64 // the summed idf of the terms it holds
}

func (c candidate) compare(d candidate) int {
	if c.score != d.score {
		return cmp.Compare(d.score, c.score)
	}
	return strings.Compare(c.doc.page.ID, d.doc.page.ID)
}

// Search returns at most limit distinct pages, best first.
func (x *Index) Search(query string, limit int) []Result { return Search([]*Index{x}, query, limit) }

// Search searches several indexes, which must have one language, as if they
// were one. Nothing outside them affects the results or their scores.
func Search(indexes []*Index, text string, limit int) []Result {
	text = strings.TrimSpace(text)
	if len(indexes) == 0 || limit <= 0 {
		return nil
	}
	q := parseQuery(indexes, text)
	best := q.candidates(max(candidates, min(limit, q.pages)))
	for i := range best {
		c := &best[i]
		if i < closeReads && len(q.terms) > 1 {
			q.readClosely(c)
		}
		if strings.EqualFold(c.doc.page.Title, text) {
			c.score *= 2
		}
	}
	slices.SortFunc(best, candidate.compare)
	q.feedBack(best)

	var results []Result
	var named *Page
	for _, x := range indexes {
		if i, ok := x.byID[strings.TrimPrefix(text, "urn:")]; ok && named == nil {
			named = x.docs[i].page
			results = append(results, Result{named, 1, q})
			if len(best) > 0 {
				results[0].Score += best[0].score
			}
		}
	}
	for _, c := range best {
		if len(results) < limit && c.doc.page != named {
			results = append(results, Result{c.doc.page, c.score, q})
		}
	}
	return results
}

func parseQuery(indexes []*Index, text string) *query {
	q := &query{language: indexes[0].language, indexes: indexes}
	length := 0
	for _, x := range indexes {
		q.pages += len(x.docs)
		length += x.length
	}
	q.slope = saturation * lengthBias * float64(q.pages) / float64(max(1, length))

	var words, filler []string
	for word, rest := nextWord(cut(text, 4096)); word != ""; word, rest = nextWord(rest) {
		forms(word, func(form string) {
			if q.language.isFiller(form) {
				filler = append(filler, form)
			} else {
				words = append(words, form)
			}
		})
	}
	if len(words) == 0 {
		words = filler
	}
	corrections := 0
	for _, form := range words {
		term := q.language.term(form)
		n := q.pagesWith(term)
		if n == 0 && len(form) > 4 && isCorrectable(form) && corrections < maxCorrections {
			corrections++
			term, n = q.correct(form)
		}
		if n > 0 && len(q.terms) < maxQueryTerms && q.place(term) < 0 {
			q.terms = append(q.terms, queryTerm{term, idf(n, q.pages)})
		}
	}
	return q
}

func (q *query) place(term string) int {
	return slices.IndexFunc(q.terms, func(t queryTerm) bool { return t.term == term })
}

func (q *query) pagesWith(term string) (n int) {
	for _, x := range q.indexes {
		n += len(x.postingsOf(term))
	}
	return n
}

// correct returns the commonest term with a spelling one slip from form.
func (q *query) correct(form string) (term string, pages int) {
	for _, x := range q.indexes {
		first := sort.Search(len(x.spellings), func(i int) bool { return len(x.spellings[i].form) >= len(form)-2 })
		for _, s := range x.spellings[first:] {
			if len(s.form) > len(form)+2 {
				break
			}
			// One slip leaves one end alone.
			if s.form[0] != form[0] && s.form[len(s.form)-1] != form[len(form)-1] || s.term == term || !oneSlipApart(form, s.form) {
				continue
			}
			if n := q.pagesWith(s.term); n > pages || n == pages && s.term < term {
				term, pages = s.term, n
			}
		}
	}
	return term, pages
}

// damping is the count at which a term earns half its worth in d.
func (q *query) damping(d *doc) float64 {
	return saturation*(1-lengthBias) + q.slope*float64(d.length)
}

var scorePool sync.Pool // of *[]float64, all zero

// candidates returns the n best pages by BM25F.
func (q *query) candidates(n int) []candidate {
	buffer, ok := scorePool.Get().(*[]float64)
	if !ok {
		buffer = new([]float64)
	}
	defer scorePool.Put(buffer)
	best, floor := make([]candidate, 0, n+1), math.SmallestNonzeroFloat64
	for _, x := range q.indexes {
		if len(*buffer) < len(x.docs) {
			*buffer = make([]float64, len(x.docs))
		}
		scores := (*buffer)[:len(x.docs)]
		for _, t := range q.terms {
			for _, p := range x.postingsOf(t.term) {
				k := q.damping(&x.docs[p.key])
				count := float64(p.body) + titleWeight/saturation*k*float64(p.title)
				scores[p.key] += t.idf * count / (count + k)
			}
		}
		for i, score := range scores {
			if score >= floor {
				c := candidate{index: x, doc: &x.docs[i], key: uint32(i), score: score}
				at := sort.Search(len(best), func(j int) bool {
					return score > best[j].score || score == best[j].score && c.compare(best[j]) < 0
				})
				if best = slices.Insert(best, at, c); len(best) > n {
					best = best[:n]
					floor = best[n-1].score
				}
			}
		}
		clear(scores)
	}
	return best
}

// A cursor walks the positions of one query term in one page.
type cursor struct {
	gaps     []byte
	at, last int
	place    int // in the query
	idf      float64
	phrases  float64 // times it followed the query's previous term
}

func (c *cursor) advance() {
	gap, n := binary.Uvarint(c.gaps)
	c.gaps, c.at = c.gaps[n:], c.at+int(gap)
	if gap == 0 {
		c.at = math.MaxInt
	}
}

// readClosely rewards the window that holds most of the query, and words that
// follow each other as they do in the query.
func (q *query) readClosely(c *candidate) {
	cursors := make([]cursor, 0, 16)
	for i, t := range q.terms {
		postings := c.index.postingsOf(t.term)
		if j := sort.Search(len(postings), func(j int) bool { return postings[j].key >= c.key }); j < len(postings) && postings[j].key == c.key {
			c.covered += t.idf
			cursors = append(cursors, cursor{gaps: c.doc.positions[postings[j].positions:], last: -window, place: i, idf: t.idf})
			cursors[len(cursors)-1].advance()
		}
	}
	var densest float64
	for {
		next, at := 0, math.MaxInt
		for i := range cursors {
			if cursors[i].at < at {
				next, at = i, cursors[i].at
			}
		}
		if at == math.MaxInt {
			break
		}
		cur := &cursors[next]
		repeat := at-cur.last < window
		cur.last = at
		cur.advance()
		if next > 0 && cursors[next-1].place == cur.place-1 {
			if gap := at - cursors[next-1].last; gap <= 2 {
				cur.phrases += 1 / float64(gap)
			}
		}
		if repeat {
			continue // the window has gained no term
		}
		var sum float64
		for i := range cursors {
			if at-cursors[i].last < window {
				sum += cursors[i].idf
			}
		}
		densest = max(densest, sum)
	}
	c.score += windowWeight * densest
	for _, cur := range cursors {
		if cur.phrases > 0 {
			c.score += phraseWeight * min(q.terms[cur.place-1].idf, q.terms[cur.place].idf) * cur.phrases / (cur.phrases + q.damping(c.doc))
		}
	}
}

// feedBack moves up pages that resemble the leaders. It does so only as far as
// the leaders miss the query's words: then the asker's words are not the
// authors', and the subject is the better guide.
func (q *query) feedBack(best []candidate) {
	if len(best) <= leaders || len(q.terms) < 2 {
		return
	}
	var whole, covered, total float64
	for _, t := range q.terms {
		whole += t.idf
	}
	for _, c := range best[:leaders] {
		covered = max(covered, c.covered)
		total += c.score * c.score
	}
	doubt := min(1, 4*(1-covered/whole))
	if doubt <= 0 {
		return
	}
	subject := make(map[uint32]float32, leaders*topicSize)
	for _, c := range best[:leaders] {
		for _, t := range c.doc.topic {
			subject[t.hash] += t.weight * float32(c.score*c.score/total)
		}
	}
	scale := feedbackWeight * doubt * best[0].score
	for i := range best {
		for _, t := range best[i].doc.topic {
			best[i].score += scale * float64(t.weight*subject[t.hash])
		}
	}
	slices.SortFunc(best, candidate.compare)
}

// Snippet returns a line of plain text from the page that shows why it
// matched, and the heading above that text. It reads the page's first 256 KiB,
// so it costs more than the search did.
func (r Result) Snippet() (text string, under Heading) {
	p := r.Page
	text, under = p.Description, p.Headings[0]
	if r.query == nil {
		return text, under
	}
	matches := map[string]uint64{} // the query's terms in each word, as bits
	var best float64
	var line, from string
	heading, end := 0, 0
	for l := range strings.Lines(cut(p.Markdown, 256<<10)) {
		start := end
		end += len(l)
		if heading+1 < len(p.Headings) && p.Headings[heading+1].start <= start {
			heading++
		}
		if start < p.Headings[heading].end {
			continue
		}
		if score, first := r.query.scoreLine(l, matches); score > best {
			best, line, from, under = score, l, first, p.Headings[heading]
		}
	}
	if line == "" {
		return text, under
	}
	text = plainText(line[containerPrefix(line):])
	if row, ok := strings.CutPrefix(text, "| "); ok {
		text = strings.ReplaceAll(strings.TrimSuffix(row, " |"), " | ", " · ")
	}
	if at := strings.Index(text, from); at > maxDescription/2 {
		start := len(cut(text, at-maxDescription/4))
		text = "…" + text[start+1+strings.IndexByte(text[start:at], ' '):]
	}
	return shorten(text, maxDescription), under
}

// scoreLine weighs the query's terms in a line, and returns the first word that matched.
func (q *query) scoreLine(line string, matches map[string]uint64) (score float64, first string) {
	var found uint64
	for word, rest := nextWord(line); word != ""; word, rest = nextWord(rest) {
		bits, ok := matches[word]
		if !ok {
			forms(word, func(form string) {
				if i := q.place(q.language.term(form)); i >= 0 {
					bits |= 1 << i
				}
			})
			matches[word] = bits
		}
		if found == 0 {
			first = word
		}
		found |= bits
	}
	for i, t := range q.terms {
		if found&(1<<i) != 0 {
			score += t.idf
		}
	}
	return score, first
}
