package castle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// halts returns the HALT files that exist or cannot be ruled out.
func (c Castle) halts() []string {
	found := []string{}
	for _, name := range []string{"KINGDOM-OS/HALT", ".config/agenttool/castle/HALT"} {
		file := filepath.Join(c.Home, name)
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			found = append(found, file)
		}
	}
	return found
}

func (c Castle) checkHalt() error {
	if found := c.halts(); len(found) > 0 {
		return fmt.Errorf("halted by %s\nonly 'status' and 'withdraw' work until it is removed", strings.Join(found, " and "))
	}
	return nil
}

// guarded runs do between two checks for a HALT file.
func (c Castle) guarded(do func() error) error {
	if err := c.checkHalt(); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	return c.checkHalt()
}
