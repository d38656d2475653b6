// Package lockfile makes processes take turns. A lock ends with its unlock
// function or with its process, so a crash leaves none behind.
package lockfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Patience is long enough for another foyer's slowest step under a lock.
const Patience = time.Minute

// ErrBusy is wrapped when the holder did not let go in time.
var ErrBusy = errors.New("another program holds it")

// Lock waits at most that long for a lock of foyer's own, creating the file and
// its private folder.
func Lock(ctx context.Context, path string, wait time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return take(ctx, flock.New(path), wait)
}

// LockExisting is like [Lock] for another program's lock. It creates nothing.
func LockExisting(ctx context.Context, path string, wait time.Duration) (unlock func(), err error) {
	return take(ctx, flock.New(path, flock.SetFlag(os.O_RDONLY)), wait)
}

func take(ctx context.Context, lock *flock.Flock, wait time.Duration) (unlock func(), err error) {
	ok, err := lock.TryLock()
	if !ok && err == nil {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, Busy(lock.Path(), wait)
	case err != nil:
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Busy returns the error for a lock that was waited for in vain.
func Busy(path string, waited time.Duration) error {
	return fmt.Errorf("cannot lock %s after %v: %w\nit may be waiting for an answer; let it finish, and run the command again", path, waited, ErrBusy)
}
