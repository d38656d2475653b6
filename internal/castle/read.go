package castle

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/foyer/foyer/canon"
)

// A Hit is a document that matches a search.
type Hit struct {
	Item
	Title   string  `json:"title"`
	Snippet string  `json:"snippet"`
	Score   float64 `json:"score"`
}

// Text is a stored document.
type Text struct {
	Document
	Revision string `json:"revision"`
	Text     string `json:"text"`
}

// read calls use with a store that is whole and not halted.
func (c Castle) read(use func(*store) error) error {
	return c.guarded(func() error {
		s, err := c.open()
		switch {
		case err != nil:
			return err
		case s.unfinished:
			return errors.New("a sync is unfinished\nrun 'foyer castle sync' again, or 'foyer castle withdraw'")
		case len(s.Records) == 0 && s.Withdrawn == "":
			return fmt.Errorf("nothing has been synced to %s\nrun 'foyer castle sync --selection FILE'", c.Data)
		}
		return use(s)
	})
}

// Show returns the stored text of the file at path.
func (c Castle) Show(path string) (Text, error) {
	var found Text
	err := c.read(func(s *store) error {
		for _, r := range s.active() {
			if r.Path == path {
				text, err := s.text(r.Document)
				found = Text{r.Document, r.Revision, text}
				return err
			}
		}
		return fmt.Errorf("%s is not in the store, or was retired or withdrawn", path)
	})
	if err != nil {
		return Text{}, err
	}
	return found, nil
}

// Search returns at most limit documents, best first. language is as in
// [canon.IndexOptions].
func (c Castle) Search(query, language string, limit int) ([]Hit, error) {
	if strings.TrimSpace(query) == "" || utf8.RuneCountInString(query) > maxNote {
		return nil, fmt.Errorf("the query must have 1 to %d characters", maxNote)
	}
	hits := []Hit{}
	err := c.read(func(s *store) error {
		var files []canon.File
		items := map[string]Item{}
		for _, r := range s.active() {
			text, err := s.text(r.Document)
			if err != nil {
				return err
			}
			files, items[r.Path] = append(files, canon.File{Path: r.Path, Text: text}), r.Item
		}
		index, err := canon.NewIndex(canon.New(nil).Add(files...), &canon.IndexOptions{Language: language})
		if err != nil {
			return err
		}
		for _, r := range index.Search(query, limit) {
			snippet, _ := r.Snippet()
			hits = append(hits, Hit{items[r.Page.Path], r.Page.Title, snippet, r.Score})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}
