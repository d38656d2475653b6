package gate_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/foyer/foyer/gate"
)

// The gate goes in front of a site, which keeps its home page and robots.txt.
func Example() {
	g, err := gate.New(gate.Config{
		Name:    "Acme",
		Origin:  "https://acme.example",
		Summary: "Acme's platform for agents.",
		Disable: []string{"/", "/robots.txt"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	site := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "Acme's own page") })
	handler := g.Wrap(site)

	for _, path := range []string{"/", "/health"} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(w.Body)
	}
	// Output:
	// Acme's own page
	// {"service":"Acme","status":"alive"}
}
