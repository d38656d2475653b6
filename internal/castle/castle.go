// Package castle copies chosen Markdown files from one Git commit into a
// private local store, and searches them there. It uses no network, and nothing
// that serves a door imports it.
package castle

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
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
