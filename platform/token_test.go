package platform

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"

	"github.com/foyer/foyer/internal/issuertest"
	"github.com/foyer/foyer/internal/ratelimit"
)

func TestOnlyAGoodTokenForThisAudienceIsAccepted(t *testing.T) {
	f := newFixture(t).load(offering(gateway("prod", everyone, env("K"))))
	good := strings.Split(f.token(nil), ".")
	impostor := issuertest.NewKey(t)
	impostor.KeyID = f.idp.Key().KeyID
	now := time.Now().Unix()
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"good":             {f.token(nil), nil},
		"audience in list": {f.token(object{"aud": []string{"other", origin + apiPath}}), nil},
		"clock ahead":      {f.token(object{"nbf": now + 20}), nil},
		"fractional exp":   {f.token(object{"exp": float64(now) + 100.5}), nil},
		"other audience":   {f.token(object{"aud": "https://other.example"}), errAudience},
		"rooms' audience":  {f.mcpToken(nil), errAudience},
		"no audience":      {f.token(object{"aud": nil}), errAudience},
		"other issuer":     {f.token(object{"iss": f.idp.URL + "/"}), errIssuer},
		"no expiry":        {f.token(object{"exp": nil}), errNoExpiry},
		"expiry as text":   {f.token(object{"exp": "9999999999"}), errNoExpiry},
		"just expired":     {f.token(object{"exp": now - 1}), errExpired},
		"early":            {f.token(object{"nbf": now + 600}), errEarly},
		"bound to a key":   {f.token(object{"cnf": object{"jkt": "x"}}), errBound},
		"another key":      {f.idp.TokenBy(impostor, origin+apiPath, nil), errSignature},
		"other payload":    {good[0] + "." + strings.Split(f.token(object{"sub": "x"}), ".")[1] + "." + good[2], errSignature},
		"HMAC":             {f.idp.TokenBy(jose.JSONWebKey{Key: make([]byte, 32), Algorithm: "HS256"}, origin+apiPath, nil), errMalformed},
		"unsigned":         {base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + good[1] + ".", errMalformed},
		"opaque":           {"abc", errMalformed},
		"huge":             {f.token(object{"pad": strings.Repeat("x", maxTokenSize)}), errMalformed},
	} {
		t.Run(name, func(t *testing.T) {
			for _, path := range []string{profilesPath, profilesPath + "/prod/credential"} {
				w := f.do("GET", path, c.token, "")
				if c.want == nil {
					equal(t, "status", w.Code, 200)
					continue
				}
				equal(t, "status", w.Code, 401)
				contains(t, w.Header().Get("WWW-Authenticate"), `Bearer resource_metadata="`+origin+metadataPath+apiPath+`"`, `error="invalid_token"`, c.want.Error())
			}
		})
	}
	w := f.do("GET", profilesPath+"?access_token="+f.token(nil), "", "")
	equal(t, "challenge without a token", w.Header().Get("WWW-Authenticate"), `Bearer resource_metadata="`+origin+metadataPath+apiPath+`"`)
}

func TestRSAKeysMustBeStrong(t *testing.T) {
	for bits, want := range map[int]int{1024: 401, 2048: 200} {
		key, err := rsa.GenerateKey(rand.Reader, bits)
		if err != nil {
			t.Fatal(err)
		}
		f := newFixture(t).load(Config{})
		f.idp.Publish(jose.JSONWebKey{Key: key, Algorithm: "PS256"})
		equal(t, "status", f.status(f.token(nil)), want)
	}
}

func TestARememberedTokenStillExpires(t *testing.T) {
	f := newFixture(t).load(Config{})
	equal(t, "first use", f.status(f.token(nil)), 200)
	end := time.Now().Add(300 * time.Millisecond)
	token := f.token(object{"exp": float64(end.UnixMilli()) / 1000})
	equal(t, "before", f.status(token), 200)
	time.Sleep(time.Until(end))
	equal(t, "after", f.status(token), 401)
}

// age makes the known keys look as if they were read long ago.
func (f *fixture) age() {
	f.p.issuer.keys.Store(&keySet{f.p.issuer.keys.Load().keys, time.Now().Add(-time.Hour)})
}

func TestKeysRotate(t *testing.T) {
	f := newFixture(t).load(Config{})
	old, before := f.idp.Key(), f.token(nil)
	equal(t, "old key", f.status(before), 200)
	f.p.issuer.fetches = rate.NewLimiter(rate.Every(fetchEvery), fetchBurst)

	next := issuertest.NewKey(t)
	f.idp.Publish(next, old)
	equal(t, "new key, at once", f.status(f.token(nil)), 200)
	equal(t, "old key, still published", f.status(before), 200)

	f.idp.Publish(next)
	f.age()
	equal(t, "withdrawn key, though the token was seen before", f.status(before), 401)
	equal(t, "new key", f.status(f.token(nil)), 200)
}

func TestUnknownKeysCostTheProviderLittle(t *testing.T) {
	f := newFixture(t).load(Config{})
	good, start := f.token(nil), time.Now()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			key := issuertest.NewKey(t)
			for range 250 {
				key.KeyID = rand.Text()
				equal(t, "unknown key", f.status(f.idp.TokenBy(key, origin+apiPath, nil)), 401)
			}
			equal(t, "good token", f.status(good), 200)
		})
	}
	wg.Wait()
	const discovery = 2
	if got, most := f.idp.Requests.Load(), discovery+fetchBurst+int64(time.Since(start)/fetchEvery); got > most {
		t.Errorf("2,000 tokens cost the provider %d requests, want at most %d", got, most)
	}
}

func TestProviderOutage(t *testing.T) {
	f := newFixture(t)
	f.idp.Down.Store(true)
	f.load(Config{})
	f.p.issuer.fetches = rate.NewLimiter(rate.Every(fetchEvery), 10)
	equal(t, "service document, down at start", f.do("GET", "/.well-known/agent-setup", "", "").Code, 200)
	equal(t, "requests so far", f.idp.Requests.Load(), 0)
	w := f.do("GET", profilesPath, f.token(nil), "")
	equal(t, "a token that cannot be judged", w.Code, 503)
	equal(t, "Retry-After", w.Header().Get("Retry-After"), "3")

	f.idp.Down.Store(false)
	equal(t, "recovered", f.status(f.token(nil)), 200)

	f.idp.Down.Store(true)
	f.age()
	f.load(Config{})
	equal(t, "a new token after a reload in an outage", f.status(f.token(object{"sub": "person-2"})), 200)
	contains(t, f.log.String(), "cannot read the identity provider's keys", "answers again")
}

func TestANewKeyWorksAsAnOutageEnds(t *testing.T) {
	f := newFixture(t).load(Config{})
	token := f.token(nil)
	equal(t, "before", f.status(token), 200)
	f.idp.Down.Store(true)
	f.age()
	for range 20 {
		equal(t, "during", f.status(token), 200)
		time.Sleep(time.Millisecond)
	}
	f.idp.Down.Store(false)
	f.idp.Publish(issuertest.NewKey(t))
	equal(t, "after", f.status(f.token(nil)), 200)
}

func TestIntrospection(t *testing.T) {
	f := newFixture(t)
	exp, aud := time.Now().Add(time.Hour).Unix(), origin+apiPath
	answers := map[string]object{
		"good":     {"active": true, "aud": aud, "exp": exp, "sub": "person-1"},
		"inactive": {"active": false, "aud": aud, "exp": exp},
		"refresh":  {"active": true, "aud": aud, "exp": exp, "token_use": "refresh_token"},
		"no-aud":   {"active": true, "exp": exp},
		"no-exp":   {"active": true, "aud": aud},
		"foreign":  {"active": true, "aud": aud, "exp": exp, "iss": "https://other.example"},
	}
	var asked atomic.Int64
	f.idp.Mux.HandleFunc("POST /introspect", func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		id, secret, _ := r.BasicAuth()
		equal(t, "client", id+" "+secret, "a%3Ab value-of-S")
		_ = json.NewEncoder(w).Encode(answers[r.PostFormValue("token")])
	})
	cfg := &Introspection{Client: Client{ClientID: "a:b", ClientSecret: Secret{Env: "S"}}}
	f.load(Config{SignIn: &SignIn{Introspection: cfg}})
	for token := range answers {
		equal(t, token, f.status(token) == 200, token == "good")
	}
	equal(t, "again", f.status("good"), 200)
	equal(t, "questions", asked.Load(), int64(len(answers)))
	f.idp.Down.Store(true)
	equal(t, "in an outage", f.status("unseen"), 503)
}

func TestRateLimitIsPerPerson(t *testing.T) {
	f := newFixture(t)
	f.opts.Limiter = ratelimit.New(2, nil)
	f.load(Config{})
	for _, want := range []int{401, 401, 429} {
		equal(t, "stranger", f.status("junk"), want)
	}
	for _, want := range []int{200, 200, 429} {
		equal(t, "one person at the same address, with new tokens", f.status(f.token(nil)), want)
	}
	equal(t, "another person", f.status(f.token(object{"sub": "person-2"})), 200)
}

func FuzzToken(fz *testing.F) {
	f := newFixture(fz).load(Config{})
	fz.Add(f.token(nil))
	fz.Add("a.b.c")
	f.idp.Publish(issuertest.NewKey(fz))
	fz.Fuzz(func(t *testing.T, token string) {
		equal(t, "status", f.status(token), 401)
	})
}
