package check_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/foyer/foyer/check"
)

func ExampleRun() {
	mux := http.NewServeMux()
	mux.HandleFunc("/llms.txt", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "# Acme\n\n- [Guide](/guide.md)")
	})
	site := httptest.NewServer(mux)
	defer site.Close()

	report, err := check.Run(context.Background(), site.URL, nil)
	if err != nil {
		log.Print(err)
		return
	}
	for _, f := range report.Findings {
		fmt.Printf("%s %s: %s\n", f.Level, f.ID, f.Fix)
	}
	// Output: fail link.broken: restore the page, or correct the link
}
