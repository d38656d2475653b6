package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foyer/foyer/internal/plain"
	"github.com/foyer/foyer/platform"
)

func (a *app) accessCommand() *cobra.Command {
	var config, file string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "access [CLAIM=VALUE]...",
		Short: "Show which profiles and rooms a set of claims would get",
		Long: `Show the profiles and rooms that a token with these claims would get, and the
agents that it would speak as. No token is needed and nothing is sent.

Repeat a claim to give it several values. With no claims, the answer is what
everyone who signs in gets.`,
		Example: `  foyer access groups=engineering groups=support
  foyer access email=dev@acme.example email_verified=true
  foyer access --claims claims.json --json`,
		RunE: func(_ *cobra.Command, args []string) error {
			claims, err := a.readClaims(file, args)
			if err != nil {
				return err
			}
			s, err := a.load(config, nil)
			if err != nil {
				return err
			}
			access := s.Access(claims)
			if asJSON {
				return a.printJSON(access)
			}
			a.printAccess(access)
			return nil
		},
	}
	configFlag(cmd, &config)
	cmd.Flags().StringVar(&file, "claims", "", "a `FILE` holding the claims as a JSON object, or - for standard input")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// readClaims lets the arguments replace claims of the file.
func (a *app) readClaims(file string, args []string) (platform.Claims, error) {
	claims := platform.Claims{}
	if file != "" {
		read := os.ReadFile
		if file == "-" {
			read = func(string) ([]byte, error) { return io.ReadAll(a.stdin) }
		}
		data, err := read(file)
		if err != nil {
			return nil, err
		}
		if claims, err = platform.ParseClaims(bytes.TrimPrefix(data, []byte("\ufeff"))); err != nil {
			return nil, fmt.Errorf("%s does not hold one JSON object\ngive a token's claims, as in {\"groups\": [\"engineering\"]}", file)
		}
	}
	given := map[string][]any{}
	for _, arg := range args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok || name == "" {
			return nil, usagef("each argument must be CLAIM=VALUE, such as groups=engineering")
		}
		given[name] = append(given[name], value)
		if claims[name] = value; len(given[name]) > 1 {
			claims[name] = given[name]
		}
	}
	return claims, nil
}

func (a *app) printAccess(access platform.Access) {
	list := func(kind string, names []string) {
		for _, name := range names {
			fmt.Fprintf(a.stdout, "%-8s %s\n", kind, plain.Line(name))
		}
	}
	list("profile", access.Profiles)
	list("room", access.Rooms)
	list("agent", access.Agents)
	if len(access.Profiles)+len(access.Rooms)+len(access.Agents) == 0 {
		a.notef("these claims get nothing")
	}
	for _, note := range access.Notes {
		a.notef("%s", note)
	}
}
