// Command manual writes the command reference from the commands themselves:
// docs/commands.md, or with a folder as its argument, the man page and the
// shell completions for a release.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"github.com/foyer/foyer/internal/cli"
)

func main() {
	var err error
	if len(os.Args) > 1 {
		err = writeRelease(os.Args[1])
	} else {
		err = os.WriteFile("docs/commands.md", []byte(reference()), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func reference() string {
	return "# Commands\n\n<!-- Written by 'go run ./internal/cli/manual'. -->\n\n" + commands()
}

func commands() string {
	var b strings.Builder
	root := cli.Commands()
	for _, group := range root.Groups() {
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&b, cmd)
			}
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func describe(b *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	fmt.Fprintf(b, "## %s\n\n%s.\n\n```text\n%s\n", cmd.CommandPath(), cmd.Short, cmd.UseLine())
	for _, part := range []string{cmd.Long, cmd.NonInheritedFlags().FlagUsages(), cmd.Example} {
		if part != "" {
			fmt.Fprintf(b, "\n%s\n", strings.TrimRight(part, "\n"))
		}
	}
	b.WriteString("```\n\n")
	for _, sub := range cmd.Commands() {
		describe(b, sub)
	}
}

func manPage() []byte {
	return md2man.Render([]byte(`foyer 1 "" foyer "User Commands"
===

# NAME

foyer - the front door between an organisation and AI agents

# SYNOPSIS

**foyer** *command* [*flags*]

# COMMANDS

` + commands() + `
# EXIT STATUS

0 done; 1 failed; 2 a mistake on the command line; 3 the host does not speak the
protocol; 4 not signed in. **foyer run** ends as its command does.

# ENVIRONMENT

**FOYER_PROFILE** is the profile for this terminal, **FOYER_HOME** the state
folder, and **FOYER_CA_FILE** a PEM file of further authorities to trust.
**FOYER_KEYCHAIN=off** keeps sign-ins in a private file.
`))
}

func writeRelease(dir string) error {
	root := cli.Commands()
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "foyer.1"), manPage(), 0o644),
		root.GenBashCompletionFileV2(filepath.Join(dir, "foyer.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "foyer.zsh")),
		root.GenFishCompletionFile(filepath.Join(dir, "foyer.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "foyer.ps1")),
	)
}
