//go:build e2e && linux

// Package e2e runs the built foyer against real programs, which .ci/install
// puts in .tools.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const binVariable = "FOYER_E2E_BIN"

func foyerPath() string { return filepath.Join(os.Getenv(binVariable), "foyer") }

// TestMain builds foyer, then runs the tests in a network namespace that has
// only loopback, so that no tool can reach its vendor.
func TestMain(m *testing.M) {
	var err error
	if os.Getenv(binVariable) == "" {
		err = isolate()
	} else if err = exec.Command("ip", "link", "set", "lo", "up").Run(); err == nil {
		os.Exit(m.Run())
	}
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func isolate() error {
	bin, err := os.MkdirTemp("", "foyer bin ") // the space tests the quoting in settings
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(bin) }()
	if out, err := exec.Command("go", "build", "-o", bin, "../cmd/foyer").CombinedOutput(); err != nil {
		return errors.New(string(out))
	}
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), binVariable+"="+bin), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd.Run()
}
