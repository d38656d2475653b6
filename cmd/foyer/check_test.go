package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// In these stories $SITE serves the folder named site.
func TestReaderStories(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/check", Setup: func(env *testscript.Env) error {
		site := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(env.WorkDir, "site"))))
		env.Defer(site.Close)
		env.Setenv("SITE", site.URL)
		return nil
	}})
}
