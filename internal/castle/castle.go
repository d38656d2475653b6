// Package castle copies chosen Markdown files from one Git commit into a
// private local store, and searches them there. It uses no network, and nothing
// that serves a door imports it.
package castle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/foyer/foyer/canon"
)

// A Castle is a checkout and its store.
type Castle struct {
	Home string // the folder that the HALT files are under
	Root string // the checkout; Plan and Sync take "" for the current folder
	Data string // the store
}

// A Document is a selected file as it is in the commit.
type Document struct {
	Item
	Bytes  int    `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// A Plan lists what a sync would copy. It holds none of the text.
type Plan struct {
	Revision    string     `json:"revision"`
	Documents   []Document `json:"documents"`
	Bytes       int        `json:"total_bytes"`
	RetirePaths []string   `json:"retire_paths"`

	source    repository
	selection *selection
	texts     []string
}

// Changes counts the files that a sync dealt with.
type Changes struct {
	Revision  string `json:"revision"`
	Added     int    `json:"added"`
	Changed   int    `json:"changed"`
	Unchanged int    `json:"unchanged"`
	Retired   int    `json:"retired"`
}

// Status describes a store without any of its text.
type Status struct {
	State      string   `json:"state"` // empty, ready, unfinished or withdrawn
	DataRoot   string   `json:"data_root"`
	Halted     bool     `json:"halted"`
	HaltFiles  []string `json:"halt_files"`
	Revision   string   `json:"revision,omitempty"`
	Purpose    string   `json:"purpose,omitempty"`
	Retention  string   `json:"retention,omitempty"`
	Reason     string   `json:"withdrawal_reason,omitempty"`
	Documents  int      `json:"documents"`
	Tombstones int      `json:"tombstones"`
}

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

// halts returns the HALT files that exist or cannot be ruled out.
func (c Castle) halts() []string {
	found := []string{}
	for _, name := range []string{"KINGDOM-OS/HALT", ".config/agenttool/castle/HALT"} {
		file := filepath.Join(c.Home, name)
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			found = append(found, file)
		}
	}
	return found
}

func (c Castle) checkHalt() error {
	if found := c.halts(); len(found) > 0 {
		return fmt.Errorf("halted by %s\nonly 'status' and 'withdraw' work until it is removed", strings.Join(found, " and "))
	}
	return nil
}

// guarded runs do between two checks for a HALT file.
func (c Castle) guarded(do func() error) error {
	if err := c.checkHalt(); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return c.checkHalt()
}

// canonical makes a path absolute and resolves the links in as much of it as exists.
func canonical(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		resolved, err = canonical(filepath.Dir(path))
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}

func (r repository) checkOutside(what, path string) error {
	resolved, err := canonical(path)
	if err != nil {
		return err
	}
	if rel, err := filepath.Rel(string(r), resolved); err == nil && filepath.IsLocal(rel) {
		return fmt.Errorf("the %s %s is inside the checkout %s\nkeep it outside, where no commit can change or carry it", what, path, r)
	}
	return nil
}

// open reads the store and, if the checkout is named, checks that it is the store's.
func (c Castle) open() (*store, error) {
	s, err := openStore(filepath.Clean(c.Data))
	if err != nil || c.Root == "" || s.marker.Schema == "" {
		return s, err
	}
	root, err := canonical(c.Root)
	if err == nil && digest(root) != s.marker.Source {
		err = fmt.Errorf("%s was filled from another checkout than %s\nname a new folder with --data-root", c.Data, root)
	}
	return s, err
}

// openLocked is like open, for writing. It leaves no lock file in a folder that
// is not a store.
func (c Castle) openLocked() (s *store, unlock func(), err error) {
	if _, err := c.open(); err != nil {
		return nil, nil, err
	}
	if unlock, err = lockStore(c.Data); err != nil {
		return nil, nil, err
	}
	if s, err = c.open(); err != nil {
		unlock()
		return nil, nil, err
	}
	return s, unlock, nil
}

// Plan reads and checks the files that a selection names. It writes nothing.
func (c Castle) Plan(ctx context.Context, selectionFile string) (*Plan, error) {
	if err := c.checkHalt(); err != nil {
		return nil, err
	}
	root, err := canonical(c.Root)
	if err != nil {
		return nil, err
	}
	p := &Plan{source: repository(root)}
	if p.selection, err = readSelection(selectionFile); err != nil {
		return nil, err
	}
	if p.texts, err = p.source.read(ctx, p.selection); err != nil {
		return nil, err
	}
	if err := p.source.checkOutside("selection", selectionFile); err != nil {
		return nil, err
	}
	p.Revision, p.RetirePaths = p.selection.Revision, p.selection.RetirePaths
	for i, item := range p.selection.Paths {
		p.Documents = append(p.Documents, Document{item, len(p.texts[i]), digest(p.texts[i])})
		p.Bytes += len(p.texts[i])
	}
	return p, c.checkHalt()
}

// Sync makes the store hold what the selection names. If it is cut short, the
// store cannot be read until another Sync or a Withdraw. resume is needed after
// a withdrawal.
func (c Castle) Sync(ctx context.Context, selectionFile string, resume bool) (Changes, error) {
	p, err := c.Plan(ctx, selectionFile)
	if err != nil {
		return Changes{}, err
	}
	if err := p.source.checkOutside("store", c.Data); err != nil {
		return Changes{}, err
	}
	c.Root = string(p.source)
	s, unlock, err := c.openLocked()
	if err != nil {
		return Changes{}, err
	}
	defer unlock()
	if s.Withdrawn != "" && !resume {
		return Changes{}, fmt.Errorf("the store was withdrawn: %s\npass --resume to start again", s.Withdrawn)
	}
	changes, err := s.apply(p)
	if err != nil {
		return Changes{}, err
	}

	var writes []func() error
	if s.marker.Schema == "" {
		writes = append(writes, func() error {
			return s.writeJSON(markerFile, marker{storeSchema, digest(c.Root), time.Now().UTC()})
		})
	}
	writes = append(writes, func() error { return s.write(attemptFile, []byte(p.Revision+"\n")) })
	for i, d := range p.Documents {
		writes = append(writes, func() error {
			if _, err := s.text(d); err == nil {
				return nil
			}
			return s.write(d.SHA256+".txt", []byte(p.texts[i]))
		})
	}
	for _, write := range append(writes, s.commit) {
		if err := c.guarded(write); err != nil {
			return Changes{}, err
		}
	}
	return changes, nil
}

// apply brings the state in memory up to the plan.
func (s *store) apply(p *Plan) (Changes, error) {
	changes := Changes{Revision: p.Revision}
	current := map[string]*record{}
	for _, r := range s.active() {
		current[r.Path] = r
	}
	if len(current) == 0 && len(p.RetirePaths) > 0 {
		return changes, errors.New("a first or resumed sync has nothing to retire\nempty retire_paths")
	}
	for _, path := range p.RetirePaths {
		if r := current[path]; r != nil {
			r.Tombstone = "retired"
			changes.Retired++
			delete(current, path)
		} else if !slices.ContainsFunc(s.Records, func(r record) bool { return r.Path == path }) {
			return changes, fmt.Errorf("%s was never synced\nremove it from retire_paths", path)
		}
	}
	var added []record
	for _, d := range p.Documents {
		r := current[d.Path]
		delete(current, d.Path)
		switch {
		case r == nil:
			changes.Added++
		case r.Document == d:
			changes.Unchanged++
			continue
		default:
			r.Tombstone = "superseded"
			changes.Changed++
		}
		added = append(added, record{Document: d, Revision: p.Revision})
	}
	for _, r := range s.Records {
		if current[r.Path] != nil {
			return changes, fmt.Errorf("%s was synced before and is missing from the selection\nkeep it in paths, or add it to retire_paths", r.Path)
		}
	}
	s.state = state{Revision: p.Revision, Purpose: p.selection.Purpose, Retention: p.selection.Retention, Records: append(s.Records, added...)}
	return changes, nil
}

// Withdraw hides every document and returns how many there were. It works
// under a HALT file, and erases nothing.
func (c Castle) Withdraw(reason string) (int, error) {
	reason = strings.TrimSpace(reason)
	if err := checkNote("the reason", reason); err != nil {
		return 0, err
	}
	if s, err := c.open(); err != nil || s.marker.Schema == "" {
		return 0, err
	}
	s, unlock, err := c.openLocked()
	if err != nil {
		return 0, err
	}
	defer unlock()
	records := s.active()
	for _, r := range records {
		r.Tombstone = "withdrawn"
	}
	s.Withdrawn = reason
	return len(records), s.commit()
}

// Status describes the store. It works under a HALT file.
func (c Castle) Status() (Status, error) {
	s, err := c.open()
	if err != nil {
		return Status{}, err
	}
	halts, active := c.halts(), len(s.active())
	status := Status{
		State: "ready", DataRoot: c.Data, Halted: len(halts) > 0, HaltFiles: halts,
		Revision: s.Revision, Purpose: s.Purpose, Retention: s.Retention, Reason: s.Withdrawn,
		Documents: active, Tombstones: len(s.Records) - active,
	}
	switch {
	case s.unfinished:
		status.State = "unfinished"
	case s.Withdrawn != "":
		status.State = "withdrawn"
	case active == 0:
		status.State = "empty"
	}
	return status, nil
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
