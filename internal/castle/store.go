package castle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/atomicfile"
	"github.com/foyer/foyer/internal/lockfile"
)

// The store's files. Each document is kept beside them as "<sha256>.txt", a
// name that no docs folder publishes.
const (
	markerFile  = "foyer-castle.json"
	stateFile   = "state.json"
	attemptFile = "unfinished"
	lockFile    = "lock"
	scratchFile = "scratch"

	storeSchema = "foyer-castle/v1"
)

// A marker says that a folder is a store, and of which checkout.
type marker struct {
	Schema    string    `json:"schema"`
	Source    string    `json:"source_root_sha256"`
	CreatedAt time.Time `json:"created_at"`
}

type state struct {
	Revision  string   `json:"revision"`
	Purpose   string   `json:"purpose"`
	Retention string   `json:"retention"`
	Withdrawn string   `json:"withdrawn,omitempty"` // the reason
	Records   []record `json:"records"`
}

// A record is one version of one file. Only its tombstone is ever set later.
type record struct {
	Document
	Revision  string `json:"revision"`
	Tombstone string `json:"tombstone,omitempty"` // why it is hidden
}

// A store is what the data folder held when it was opened.
type store struct {
	dir        string
	marker     marker // zero before the first sync
	unfinished bool
	state
}

// openStore reads the store in dir, which need not exist, and changes nothing.
func openStore(dir string) (*store, error) {
	s := &store{dir: dir}
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file or a symbolic link\nname a folder with --data-root", dir)
	case !isPrivate(info):
		return nil, fmt.Errorf("%s must belong to you and be closed to others\nrun 'chmod 700' on it, or name a new folder with --data-root", dir)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	used := false
	for _, e := range entries {
		name := e.Name()
		sum, isText := strings.CutSuffix(name, ".txt")
		known := true
		switch {
		case !e.Type().IsRegular():
			known = false
		case name == lockFile || name == scratchFile:
		case name == markerFile:
			err = s.readJSON(name, &s.marker)
		case name == stateFile:
			err, used = s.readJSON(name, &s.state), true
		case name == attemptFile:
			s.unfinished, used = true, true
		default:
			known, used = isText && isHex(sum, 64), true
		}
		if !known {
			return nil, fmt.Errorf("%s holds %s, which is no part of a Castle store\nremove it, or name a new folder with --data-root", dir, name)
		}
		if err != nil {
			return nil, err
		}
	}
	if s.marker.Schema != storeSchema && (used || s.marker.Schema != "") {
		return nil, fmt.Errorf("%s is not a store that this version of foyer can read\nname a new folder with --data-root", dir)
	}
	return s, nil
}

func (s *store) readJSON(name string, v any) error {
	file := filepath.Join(s.dir, name)
	data, err := readRegular(file, 256<<20)
	if err != nil {
		return err
	}
	if json.Unmarshal(data, v) != nil {
		return fmt.Errorf("%s is damaged\ndelete the store's folder and sync again", file)
	}
	return nil
}

// lockStore takes the lock without waiting.
func lockStore(dir string) (unlock func(), err error) {
	unlock, err = lockfile.Lock(context.Background(), filepath.Join(dir, lockFile), 0)
	if errors.Is(err, lockfile.ErrBusy) {
		return nil, fmt.Errorf("another foyer is writing to %s\ntry again when it has finished", dir)
	}
	return unlock, err
}

// write replaces one file whole. The caller holds the lock.
func (s *store) write(name string, data []byte) error {
	scratch, target := filepath.Join(s.dir, scratchFile), filepath.Join(s.dir, name)
	_ = os.Remove(scratch) // left by a crash
	if err := atomicfile.Stage(scratch, target, data, 0o600); err != nil {
		return err
	}
	return os.Rename(scratch, target)
}

func (s *store) writeJSON(name string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return s.write(name, append(data, '\n'))
}

// commit makes the state in memory the store's, and the store readable.
func (s *store) commit() error {
	if err := errors.Join(atomicfile.SyncDir(s.dir), s.writeJSON(stateFile, s.state), atomicfile.SyncDir(s.dir)); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(s.dir, attemptFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.unfinished = false
	return nil
}

// active returns the records that no tombstone hides.
func (s *store) active() []*record {
	var records []*record
	for i := range s.Records {
		if s.Records[i].Tombstone == "" {
			records = append(records, &s.Records[i])
		}
	}
	return records
}

// text returns a document's bytes after checking them against its digest.
func (s *store) text(d Document) (string, error) {
	data, err := readRegular(filepath.Join(s.dir, d.SHA256+".txt"), maxDocument)
	if err != nil || digest(string(data)) != d.SHA256 {
		return "", fmt.Errorf("the stored copy of %s is missing or does not match its digest\nrun 'foyer castle sync' to restore it", d.Path)
	}
	return string(data), nil
}

func digest(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }
