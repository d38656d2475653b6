// Package cli holds foyer's flags, prompts and output, one file to a command.
//
// Results go to standard output and everything else to standard error. A
// message starts with the program's name, in lower case, with no full stop. An
// error says what happened; any further lines say what to do.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/foyer/foyer/internal/plain"
	"github.com/foyer/foyer/internal/signin"
	"github.com/foyer/foyer/internal/switcher"
	"github.com/foyer/foyer/internal/version"
)

// Exit codes.
const (
	exitFailed     = 1
	exitUsage      = 2
	exitNoProtocol = 3
	exitSignedOut  = 4
)

// An app is one invocation of foyer.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Main runs foyer with the arguments after the program's name and returns its
// exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	var silent exitCode
	if errors.As(err, &silent) {
		return int(silent)
	}
	a.notef("%v", err)
	switch {
	case !started, errors.As(err, new(usageError)):
		fmt.Fprintf(stderr, "  see '%s --help'\n", cmd.CommandPath())
		return exitUsage
	case errors.Is(err, switcher.ErrNoProtocol):
		return exitNoProtocol
	case errors.Is(err, signin.ErrSignedOut):
		return exitSignedOut
	}
	return exitFailed
}

// Commands returns the tree of commands, for writing the manual.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "foyer",
		Short:         "The front door between an organisation and AI agents",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("foyer {{.Version}}\n")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	group := func(id, title string, cmds ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range cmds {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group("start", "Start here:", a.demoCommand())
	group("person", "Connect your tools:", a.connectCommand(), a.listCommand(), a.useCommand(), a.runCommand(),
		a.statusCommand(), a.doctorCommand(), a.disconnectCommand(), a.shellCommand(), a.promptCommand())

	group("operator", "Run a platform:", a.initCommand(), a.serveCommand(), a.accessCommand())

	group("reader", "Read and verify:", a.lookCommand(), a.checkCommand(), a.castleCommand())
	group("plumbing", "Called by tools:", a.tokenCommand(), a.bridgeCommand())
	return root
}

// An exitCode ends the program with that code and no further message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// notef prints a message on standard error, indenting lines after the first.
func (a *app) notef(format string, args ...any) {
	msg := plain.Text(fmt.Sprintf(format, args...))
	fmt.Fprintf(a.stderr, "foyer: %s\n", strings.ReplaceAll(msg, "\n", "\n  "))
}

// printJSON prints v as the command's result.
func (a *app) printJSON(v any) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, plain.JSON(text.String()))
	return err
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
