package platform_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/platform"
)

// Mount the signed-in side in front of a site of your own.
func Example() {
	p, err := platform.New("Acme", "https://acme.example", platform.Config{
		SignIn: &platform.SignIn{Issuer: "https://login.acme.example"},
		Offer: platform.Offer{Profiles: []platform.Profile{{
			Profile: asp.Profile{ID: "prod", DisplayName: "Production"},
			For:     platform.Rule{Claims: map[string][]string{"groups": {"engineering"}}},
		}}},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	site := http.NewServeMux()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Route(r.URL.Path) != "" {
			p.ServeHTTP(w, r)
			return
		}
		site.ServeHTTP(w, r)
	})

	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/asp/v1/profiles", nil))
	fmt.Println(w.Code, w.Header().Get("WWW-Authenticate"))
	fmt.Println(p.Access(platform.Claims{"groups": "engineering"}).Profiles)
	// Output:
	// 401 Bearer resource_metadata="https://acme.example/.well-known/oauth-protected-resource/asp/v1"
	// [prod]
}
