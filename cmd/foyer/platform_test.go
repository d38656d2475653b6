package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestOperatorStories(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/platform"})
}
