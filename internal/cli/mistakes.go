package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// unlimited is for a command that takes any number of arguments.
const unlimited = -1

// takes checks the number of arguments, and shows the command's form if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing\nusage: %s", cmd.UseLine())
		case most != unlimited && len(args) > most:
			return fmt.Errorf("unexpected argument %q\nusage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// exclusive refuses a flag that is given together with one of the others.
func exclusive(cmd *cobra.Command, flag string, others ...string) error {
	for _, other := range others {
		if cmd.Flags().Changed(flag) && cmd.Flags().Changed(other) {
			return usagef("--%s cannot be combined with --%s", flag, other)
		}
	}
	return nil
}

// noSuchCommand is the error for a first word that names no command. It knows
// what other programs call the same steps.
func noSuchCommand(root *cobra.Command, word string) error {
	var meant []string
	switch word {
	case "login", "signin", "auth", "update", "refresh", "sync":
		meant = []string{"connect"}
	case "logout", "signout":
		meant = []string{"disconnect"}
	case "switch", "select", "apply":
		meant = []string{"use"}
	case "undo", "reset", "restore":
		meant = []string{"use --none"}
	case "ls", "profile", "profiles":
		meant = []string{"list"}
	case "whoami":
		meant = []string{"status"}
	case "exec":
		meant = []string{"run"}
	case "version":
		meant = []string{"--version"}
	default:
		root.SuggestionsMinimumDistance = 2
		meant = root.SuggestionsFor(word)
	}
	if len(meant) == 0 {
		return fmt.Errorf("unknown command %q", word)
	}
	return fmt.Errorf("unknown command %q; did you mean 'foyer %s'?", word, strings.Join(meant, "' or 'foyer "))
}
