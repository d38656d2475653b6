package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// rename waits out readers such as virus scanners, which block it on Windows.
func rename(from, to string) error {
	for wait := time.Millisecond; ; wait *= 2 {
		err := os.Rename(from, to)
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || wait > time.Second {
			return err
		}
		time.Sleep(wait)
	}
}

// keepOwner has nothing to do: the file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) {}

// SyncDir does nothing on Windows, which cannot sync a folder.
func SyncDir(string) error { return nil }
