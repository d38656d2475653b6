// Package keyerr ties a mistake in a configuration to the key that holds it,
// so that whoever parsed the file can add the line and column.
package keyerr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Path leads from the top of a document to one value. A step into a list is
// the index in decimal.
type Path []string

// At returns the path made of keys.
func At(keys ...string) Path { return keys }

// Key returns p followed by keys.
func (p Path) Key(keys ...string) Path { return slices.Concat(p, keys) }

// Index returns p followed by a list index.
func (p Path) Index(i int) Path { return p.Key(strconv.Itoa(i)) }

// String writes p as in "channels[0].href".
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		if _, err := strconv.Atoi(step); err == nil {
			b.WriteString("[" + step + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(step)
	}
	return b.String()
}

// Errorf returns an [Error] at p.
func (p Path) Errorf(format string, args ...any) error {
	return &Error{Path: p, Message: fmt.Sprintf(format, args...)}
}

// An Error is one mistake. Its Path may name a key that is missing.
type Error struct {
	Path    Path
	Message string // what is wrong; further lines say what to do
}

func (e *Error) Error() string {
	if len(e.Path) == 0 {
		return e.Message
	}
	return e.Path.String() + ": " + e.Message
}

// A List collects mistakes so that all are reported at once.
type List []error

// Add records a mistake at p.
func (l *List) Add(p Path, format string, args ...any) {
	*l = append(*l, p.Errorf(format, args...))
}

// Err joins the mistakes, or returns nil if there are none.
func (l List) Err() error { return errors.Join(l...) }

// All flattens a tree made by [errors.Join]. An error that carries no path
// becomes an Error with an empty one.
func All(err error) []*Error {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*Error
		for _, e := range joined.Unwrap() {
			all = append(all, All(e)...)
		}
		return all
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return []*Error{e}
	}
	return []*Error{{Message: err.Error()}}
}
