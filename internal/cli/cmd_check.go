package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foyer/foyer/check"
)

func (a *app) checkCommand() *cobra.Command {
	var opts check.Options
	var asJSON bool
	var junit string
	cmd := &cobra.Command{
		Use:   "check ORIGIN",
		Short: "Verify an origin's doors from outside",
		Long: `Verify an origin's discovery doors, and the public half of its setup protocol,
whoever serves them. Only GET and HEAD are sent, with no credential.

A family of doors that the origin does not claim is "not offered", which fails
only with --require. The families are:

  ` + strings.Join(check.Families(), " ") + `

The exit code is 0 when nothing failed, 1 when something failed or could not be
observed, and 3 when no doors were found.`,
		Example: `  foyer check agents.example.com
  foyer check agents.example.com --require discovery,setup --junit doors.xml
  foyer check example.com --sibling docs.example.com --json`,
		Args: oneOrigin,
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.Deadline <= 0 || opts.MaxLinks <= 0 {
				return usagef("--deadline and --max-links must be more than zero")
			}
			report, err := a.runCheck(cmd, args[0], opts)
			if err != nil {
				return usageError{err}
			}
			if asJSON {
				err = a.printJSON(report)
			} else {
				_, err = fmt.Fprint(a.stdout, report)
			}
			if err == nil && junit != "" {
				err = os.WriteFile(junit, report.JUnit(), 0o666)
			}
			switch {
			case err != nil, report.Result == check.Pass:
				return err
			case report.Result == check.NotOffered:
				return exitCode(exitNoProtocol)
			}
			return exitCode(exitFailed)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	flags.StringVar(&junit, "junit", "", "also write a JUnit report to `FILE`")
	flags.DurationVar(&opts.Deadline, "deadline", check.DefaultDeadline, "stop after this `DURATION`")
	flags.StringSliceVar(&opts.Require, "require", nil, "fail unless this `FAMILY` is offered; a list, or all")
	flags.StringSliceVar(&opts.Siblings, "sibling", nil, "another `ORIGIN` that must serve llms.txt and an agent manifest")
	flags.BoolVar(&opts.A2A, "a2a", false, "an A2A service runs here, so expect its card")
	flags.IntVar(&opts.MaxLinks, "max-links", check.DefaultMaxLinks, "try at most `N` links")
	return cmd
}

// runCheck shows progress on a terminal, on one line that it then blanks.
func (a *app) runCheck(cmd *cobra.Command, origin string, opts check.Options) (*check.Report, error) {
	if isTerminal(a.stderr) {
		opts.Progress = func(requests int) { fmt.Fprintf(a.stderr, "\rfoyer: checking, request %d", requests) }
		defer fmt.Fprintf(a.stderr, "\r%40s\r", "")
	}
	return check.Run(cmd.Context(), origin, &opts)
}
