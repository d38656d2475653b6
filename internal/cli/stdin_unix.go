//go:build unix

package cli

import (
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// pollStdin lets one thread serve standard input and the network, when that
// input is a pipe of its own. A relay spends most of its time waking threads
// otherwise. It returns a function that puts things back.
func (a *app) pollStdin() (restore func()) {
	in, err := os.Stdin.Stat()
	shares := func(f *os.File) bool {
		out, err := f.Stat()
		return err != nil || os.SameFile(in, out)
	}
	if a.stdin != os.Stdin || err != nil || in.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 ||
		shares(os.Stdout) || shares(os.Stderr) || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return func() {}
	}
	a.stdin = os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
	threads := runtime.GOMAXPROCS(1)
	return func() {
		runtime.GOMAXPROCS(threads)
		_ = syscall.SetNonblock(syscall.Stdin, false) // it worked a moment ago
	}
}
