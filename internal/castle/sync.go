package castle

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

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
