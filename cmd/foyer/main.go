// Command foyer is the front door between an organisation and AI agents.
package main

import (
	"os"

	"github.com/foyer/foyer/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
