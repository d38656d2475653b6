//go:build unix

package switcher

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// Exec replaces this process with the command, which so has the terminal, the
// signals and the exit status to itself. It returns only an error.
func (c *Command) Exec() (status int, err error) {
	path, err := exec.LookPath(c.Args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	err = syscall.Exec(path, c.Args, c.Env)
	if errors.Is(err, syscall.ENOEXEC) { // a shell takes such a file for a script
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, c.Args[1:]...), c.Env)
	}
	return 0, fmt.Errorf("cannot start %s: %w", path, err)
}
