package canon

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"
)

const (
	headingWeight = 3  // a word of a heading counts as this many of the body
	maxPositions  = 32 // kept for each term of each page
	topicSize     = 32 // terms that stand for a page's subject
)

// IndexOptions says how text is matched.
type IndexOptions struct {
	// Language chooses the stemmer, by English name or two-letter code. The
	// default is English; "none" matches words only as written.
	Language string
}

// An Index finds pages by their words.
type Index struct {
	language  language
	docs      []doc
	byID      map[string]int
	length    int // of all docs
	terms     map[string]uint32
	starts    []int // term t has postings[starts[t]:starts[t+1]]
	postings  []posting
	spellings []spelling // by length
}

type doc struct {
	page      *Page
	length    int
	positions []byte // for each term, gaps as varints and then a zero
	topic     []topicTerm
}

// A posting says how one term occurs in one page.
type posting struct {
	key         uint32 // the page; while one page is being read, the term
	positions   uint32 // offset in the doc's positions
	body, title uint16
}

// A topicTerm is part of a unit vector. It names its term by a hash, which
// means the same in every index.
type topicTerm struct {
	hash   uint32
	weight float32
}

// A spelling is a word that a misspelt one can be corrected to.
type spelling struct{ form, term string }

// NewIndex indexes pages. opts may be nil. The only error is an unknown language.
func NewIndex(pages []*Page, opts *IndexOptions) (*Index, error) {
	lang, err := languageNamed(cmp.Or(opts, &IndexOptions{}).Language)
	if err != nil {
		return nil, err
	}
	x := &Index{language: lang, docs: make([]doc, len(pages)), byID: make(map[string]int, len(pages))}
	vocab := &vocabulary{language: lang, ids: map[string]uint32{}, forms: map[string]uint32{}}
	readers := make([]*pageReader, workersFor(len(pages)))
	for i := range readers {
		readers[i] = &pageReader{vocab: vocab, words: map[string]termRun{}}
	}
	found := make([][]posting, len(pages))
	inParallel(len(pages), func(worker, i int) { x.docs[i], found[i] = readers[worker].read(pages[i]) })

	x.terms, x.starts = vocab.ids, make([]int, len(vocab.terms)+1)
	for i, postings := range found {
		x.byID[pages[i].ID] = i
		x.length += x.docs[i].length
		for _, p := range postings {
			x.starts[p.key+1]++
		}
	}
	hashes, rarity := make([]uint32, len(vocab.terms)), make([]float32, len(vocab.terms))
	for t, term := range vocab.terms {
		// A term of one page ties it to no other.
		if n := x.starts[t+1]; n > 1 {
			hashes[t], rarity[t] = crc32.ChecksumIEEE([]byte(term)), float32(idf(n, len(pages)))
		}
		x.starts[t+1] += x.starts[t]
	}
	inParallel(len(pages), func(_, i int) { x.docs[i].topic = topicOf(found[i], hashes, rarity) })

	x.postings = make([]posting, x.starts[len(vocab.terms)])
	next := slices.Clone(x.starts)
	for i, postings := range found {
		for _, p := range postings {
			t := p.key
			p.key = uint32(i)
			x.postings[next[t]] = p
			next[t]++
		}
	}
	for form, t := range vocab.forms {
		if isCorrectable(form) {
			x.spellings = append(x.spellings, spelling{form, vocab.terms[t]})
		}
	}
	slices.SortFunc(x.spellings, func(a, b spelling) int { return len(a.form) - len(b.form) })
	return x, nil
}

func idf(with, all int) float64 {
	return math.Log(1 + (float64(all-with)+0.5)/(float64(with)+0.5))
}

func (x *Index) postingsOf(term string) []posting {
	t, ok := x.terms[term]
	if !ok {
		return nil
	}
	return x.postings[x.starts[t]:x.starts[t+1]]
}

// topicOf picks the terms that best tell a page from the others.
func topicOf(postings []posting, hashes []uint32, rarity []float32) []topicTerm {
	topic := make([]topicTerm, 0, min(topicSize, len(postings)))
	for _, p := range postings {
		weight := rarity[p.key]
		if n := int(p.body) + 2*int(p.title); n > 1 {
			weight *= float32(1 + math.Log(float64(n)))
		}
		if weight == 0 || len(topic) == topicSize && weight <= topic[topicSize-1].weight {
			continue
		}
		at := sort.Search(len(topic), func(i int) bool { return weight > topic[i].weight })
		topic = slices.Insert(topic[:min(len(topic), topicSize-1)], at, topicTerm{hashes[p.key], weight})
	}
	var squares float64
	for _, t := range topic {
		squares += float64(t.weight * t.weight)
	}
	for i := range topic {
		topic[i].weight /= float32(math.Sqrt(squares))
	}
	return topic
}

// A vocabulary numbers the terms that the readers of one index meet.
type vocabulary struct {
	language language

	mu    sync.Mutex
	terms []string
	ids   map[string]uint32 // by term
	forms map[string]uint32
}

func (v *vocabulary) idOf(form string) uint32 {
	v.mu.Lock()
	defer v.mu.Unlock()
	id, ok := v.forms[form]
	if ok {
		return id
	}
	term := v.language.term(form)
	if id, ok = v.ids[term]; !ok {
		id = uint32(len(v.terms))
		v.terms, v.ids[term] = append(v.terms, term), id
	}
	v.forms[form] = id
	return id
}

// A pageReader turns pages into postings, one at a time.
type pageReader struct {
	vocab *vocabulary
	words map[string]termRun // the terms of each word met so far
	terms []uint32

	slots   []int // by term: one more than its place in tallies, or 0
	tallies []tally
	length  int
	scratch []byte
}

// A termRun is a part of a pageReader's terms, in a third of a slice's space.
type termRun struct{ start, end uint32 }

// A tally counts one term in the page being read.
type tally struct {
	term                    uint32
	body, title, seen, last int
	gaps                    []byte
}

func (r *pageReader) read(p *Page) (doc, []posting) {
	// A title keeps its filler words, so that a page called "This" can be found.
	for word, rest := nextWord(p.Title); word != ""; word, rest = nextWord(rest) {
		forms(word, func(form string) { r.tally(r.vocab.idOf(form)).title++ })
	}
	// A folder's name would match every page in it, so only the file's counts.
	r.add(path.Base(trimExt(p.Path)), 1)
	if d := p.Field("description"); !strings.Contains(p.Markdown, d) {
		r.add(d, 1)
	}
	done, links := 0, p.links
	upTo := func(end, weight int) {
		for ; len(links) > 0 && links[0].end <= end; links = links[1:] {
			r.add(p.Markdown[done:links[0].start], weight)
			done = links[0].end
		}
		r.add(p.Markdown[done:end], weight)
		done = end
	}
	for i, h := range p.Headings {
		if i > 0 {
			upTo(h.start, 1)
			upTo(h.end, headingWeight)
		}
	}
	upTo(len(p.Markdown), 1)

	postings := make([]posting, len(r.tallies))
	r.scratch = r.scratch[:0]
	for i, t := range r.tallies {
		postings[i] = posting{t.term, uint32(len(r.scratch)), uint16(min(t.body, math.MaxUint16)), uint16(min(t.title, math.MaxUint16))}
		r.scratch = append(append(r.scratch, t.gaps...), 0)
		r.slots[t.term] = 0
	}
	d := doc{page: p, length: r.length, positions: slices.Clone(r.scratch)}
	r.tallies, r.length = r.tallies[:0], 0
	return d, postings
}

// add counts the words of text, apart from those in the tags of HTML anchors.
func (r *pageReader) add(text string, weight int) {
	for word, rest := nextWord(text); word != ""; word, rest = nextWord(rest) {
		if at := len(text) - len(rest) - 2; word == "a" && at >= 0 && text[at] == '<' {
			rest = text[at+max(2, htmlTagLen(text[at:])):]
			continue
		}
		for _, term := range r.termsOf(word) {
			r.length++
			t := r.tally(term)
			t.body += weight
			if t.seen++; t.seen <= maxPositions {
				t.gaps, t.last = binary.AppendUvarint(t.gaps, uint64(r.length-t.last)), r.length
			}
		}
	}
}

func (r *pageReader) termsOf(word string) []uint32 {
	if run, ok := r.words[word]; ok {
		return r.terms[run.start:run.end]
	}
	// Keys that lie together compare faster than those all over the pages.
	word, start := strings.Clone(word), len(r.terms)
	forms(word, func(form string) {
		if !r.vocab.language.isFiller(form) {
			r.terms = append(r.terms, r.vocab.idOf(form))
		}
	})
	terms := r.terms[start:]
	if len(word) <= maxWord {
		r.words[word] = termRun{uint32(start), uint32(len(r.terms))}
	} else {
		r.terms = r.terms[:start]
	}
	return terms
}

func (r *pageReader) tally(term uint32) *tally {
	for int(term) >= len(r.slots) {
		r.slots = append(r.slots, 0)
	}
	if r.slots[term] == 0 {
		n := len(r.tallies)
		r.tallies = slices.Grow(r.tallies, 1)[:n+1]
		r.tallies[n] = tally{term: term, gaps: r.tallies[n].gaps[:0]}
		r.slots[term] = n + 1
	}
	return &r.tallies[r.slots[term]-1]
}
