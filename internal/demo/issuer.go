package demo

import (
	"crypto/ecdsa"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"

	"github.com/foyer/foyer/internal/fetch"
)

// An issuer is an identity provider with one account and no password, which is
// why nothing but the demo can start it.
type issuer struct {
	url, redirectURI string
	key              *ecdsa.PrivateKey
	// browser shows the sign-in page. When it is nil or fails, the issuer
	// approves by itself.
	browser func(url string) error
	codes   sync.Map // to the url.Values of the request
}

func (is *issuer) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, fetch.IssuerMetadata{
			Issuer: is.url, AuthorizationEndpoint: is.url + "/authorize", TokenEndpoint: is.url + "/token",
			JWKSURI: is.url + "/keys", RevocationEndpoint: is.url + "/revoke",
			CodeChallengeMethods: []string{"S256"}, IssParameter: true,
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: is.key.Public(), KeyID: "demo", Use: "sig"}}})
	})
	mux.HandleFunc("/authorize", is.authorize)
	mux.HandleFunc("POST /token", is.token)
	mux.HandleFunc("POST /revoke", func(http.ResponseWriter, *http.Request) {}) // its tokens end with the demo
	return mux
}

func (is *issuer) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	fromVisit := r.Header.Get(visitHeader) != ""
	switch {
	case query.Get("redirect_uri") != is.redirectURI:
		http.Error(w, "unknown redirect_uri", http.StatusBadRequest)
	case fromVisit && is.browser != nil && is.browser(is.url+r.URL.RequestURI()) == nil:
	case fromVisit, r.Method == http.MethodPost:
		code := rand.Text()
		is.codes.Store(code, query)
		answer := url.Values{"code": {code}, "state": {query.Get("state")}, "iss": {is.url}}
		http.Redirect(w, r, is.redirectURI+"?"+answer.Encode(), http.StatusSeeOther)
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprintf(w, `<!doctype html><title>Sign in to Acme</title>
<body style="font: 1.05rem/1.5 system-ui; color-scheme: light dark; max-width: 30rem; margin: 20vh auto">
<h1>Sign in to Acme</h1><p>This stands in for your company's own sign-in page. foyer asks for access to %s.</p>
<form method="post"><button style="font: inherit; padding: .4rem 1rem">Sign in as the demo account</button></form>`,
			html.EscapeString(query.Get("resource")))
	}
}

func (is *issuer) token(w http.ResponseWriter, r *http.Request) {
	const life = 24 * time.Hour
	stored, _ := is.codes.LoadAndDelete(r.FormValue("code"))
	request, _ := stored.(url.Values)
	if request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		w.WriteHeader(http.StatusBadRequest)
		io.WriteString(w, `{"error":"invalid_grant"}`)
		return
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: jose.JSONWebKey{Key: is.key, KeyID: "demo"}}, nil)
	var token string
	if err == nil {
		token, err = jwt.Signed(signer).
			Claims(jwt.Claims{Issuer: is.url, Subject: "demo", Audience: jwt.Audience{request.Get("resource")}, Expiry: jwt.NewNumericDate(time.Now().Add(life))}).
			Claims(struct {
				Groups []string `json:"groups"`
			}{[]string{"engineering"}}).Serialize()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	writeJSON(w, oauth2.Token{AccessToken: token, TokenType: "Bearer", ExpiresIn: int64(life.Seconds())})
}

func writeJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v)
}
