//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteFileGoesThroughLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("real/deep", 0o700))
	for link, to := range map[string]string{"dir": "real/deep", "real/deep/up": "../file", "first": "dir/up", "loop": "loop"} {
		must(t, os.Symlink(to, link))
	}
	must(t, WriteFile("first", []byte("one"), 0o600))
	must(t, os.Chmod("real/file", 0o640))
	must(t, WriteFile("first", []byte("two"), 0o600))

	data, err := os.ReadFile("real/file")
	must(t, err)
	info, err := os.Stat("first")
	must(t, err)
	names, _ := filepath.Glob("real/*")
	if _, err := os.Readlink("first"); err != nil || string(data) != "two" || info.Mode() != 0o640 || len(names) != 2 {
		t.Errorf("got %q with mode %v among %v: %v", data, info.Mode(), names, err)
	}
	if err := WriteFile("loop", nil, 0o600); err == nil {
		t.Error("wrote through a loop of links")
	}
	if err := WriteFile("missing/file", nil, 0o600); err == nil || !strings.Contains(err.Error(), "missing/file: ") {
		t.Errorf("got %v, want an error that names the file", err)
	}
}
