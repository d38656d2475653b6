// Package lockfile makes foyer's processes take turns.
package lockfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const patience = 45 * time.Second

// Lock waits for the lock at path, creating it and its private folder. The lock
// ends with unlock or with the process.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w\nanother foyer may be waiting for an answer; finish it and try again", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
