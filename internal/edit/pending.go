package edit

import (
	"encoding/json"
	"errors"
)

// An Editor holds the lock on the record.
type Editor struct{}

// A Plan is what a commit would do.
type Plan struct {
	Changes []Change
	Clashes []Clash
	Skipped []Skipped
}

// A Change is one file that a plan alters.
type Change struct {
	Tool, Path string
	BOM        bool
}

func (c Change) Diff() string                                { return "" }
func Open(stateDir string) (*Editor, error)                  { return nil, errors.ErrUnsupported }
func (e *Editor) Close() error                               { return nil }
func (e *Editor) Note() json.RawMessage                      { return nil }
func (e *Editor) Plan(want []File) (*Plan, error)            { return nil, errors.ErrUnsupported }
func (e *Editor) Commit(p *Plan, note json.RawMessage) error { return errors.ErrUnsupported }
func ReadNote(stateDir string) (json.RawMessage, error)      { return nil, errors.ErrUnsupported }
func Drifts(stateDir string) ([]Drift, error)                { return nil, errors.ErrUnsupported }
func InlineTOML(value json.RawMessage) (string, error)       { return "", errors.ErrUnsupported }
func Snippet(f File) string                                  { return "" }
func Lookup(path string, f Format, key ...string) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}
