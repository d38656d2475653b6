package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestCastle(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/castle",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// pin writes the last command's output into a selection as its revision.
			"pin": func(ts *testscript.TestScript, _ bool, args []string) {
				text := strings.Replace(ts.ReadFile(args[0]), "REVISION", strings.TrimSpace(ts.ReadFile("stdout")), 1)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
			},
		},
	})
}
