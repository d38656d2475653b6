package platform

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// fakeLiteLLM answers POST /key/generate as LiteLLM's documentation and its
// key_management_endpoints.py describe, and returns the requests that it got.
func fakeLiteLLM(t *testing.T) (url string, requests func() []object) {
	var mu sync.Mutex
	var seen []object
	url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if auth := r.Header.Get("Authorization"); auth != "Bearer value-of-MASTER" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":{"message":"Authentication Error, Invalid proxy server token passed. Received API Key = %s","type":"auth_error","code":"401"}}`, auth)
			return
		}
		var body object
		if r.Method != http.MethodPost || r.URL.Path != "/key/generate" || json.NewDecoder(r.Body).Decode(&body) != nil {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		var seconds int
		if _, err := fmt.Sscanf(fmt.Sprint(body["duration"]), "%ds", &seconds); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, body)
		_ = json.NewEncoder(w).Encode(object{
			"key": "sk-" + rand.Text(), "user_id": body["user_id"],
			"expires": time.Now().UTC().Add(time.Duration(seconds) * time.Second).Format("2006-01-02T15:04:05.000000Z"),
		})
	})
	return url, func() []object {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

func TestLiteLLMMintsOneKeyForEachPerson(t *testing.T) {
	url, requests := fakeLiteLLM(t)
	src := &LiteLLM{URL: url, AdminKey: Secret{Env: "MASTER"}, Team: "team-{tenant}", Models: []string{"large"}, MaxBudget: new(5.0), TTL: time.Hour}
	cfg := offering(gateway("prod", everyone, Source{LiteLLM: src}))
	f := newFixture(t).load(cfg)
	claims := object{"tenant": `{sub}","models":[]`}
	keys := make([]string, 20)
	var wg sync.WaitGroup
	for i := range keys {
		wg.Go(func() { keys[i] = f.ask("prod", f.token(claims)).Body.String() })
	}
	wg.Wait()
	cred := f.load(cfg).credential("prod", f.token(claims))
	for _, key := range keys {
		contains(t, key, cred.Value)
	}
	equal(t, "life", time.Until(cred.ExpiresAt).Round(time.Minute), time.Hour)
	equal(t, "requests, through a reload", string(mustMarshal(requests())), `[{"duration":"3600s","key_type":"llm_api","max_budget":5,`+
		`"metadata":{"foyer_issuer":"`+f.idp.URL+`","foyer_profile":"prod","foyer_subject":"person-1"},`+
		`"models":["large"],"team_id":"team-{sub}\",\"models\":[]","user_id":"person-1"}]`)

	other := f.credential("prod", f.token(object{"sub": "person-2", "tenant": claims["tenant"]}))
	equal(t, "another person's key is the same", other.Value == cred.Value, false)
	equal(t, "without the claim", f.ask("prod", f.token(nil)).Code, 403)
	src.Models = []string{"small"}
	equal(t, "the key outlives its settings", f.load(cfg).credential("prod", f.token(claims)).Value == cred.Value, false)
}

func TestLiteLLMKeyIsReplacedBeforeItExpires(t *testing.T) {
	url, _ := fakeLiteLLM(t)
	f := newFixture(t).load(offering(gateway("prod", everyone, Source{LiteLLM: &LiteLLM{URL: url, AdminKey: Secret{Env: "MASTER"}, TTL: time.Second}})))
	first := f.credential("prod", f.token(nil))
	time.Sleep(760 * time.Millisecond)
	equal(t, "same key", f.credential("prod", f.token(nil)).Value == first.Value, false)
}

func TestLiteLLMKeyIsReplacedOnceItIsDeleted(t *testing.T) {
	for info, replaced := range map[string]bool{
		`{"error":{"message":"Key not found in database","type":"not_found_error","code":"404"}}`: true,
		`{"info":{"status":"deleted"}}`:                true,
		`{"info":{"status":"revoked","blocked":true}}`: false,
		`{"detail":"Not Found"}`:                       false,
	} {
		var made, asked atomic.Int64
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				fmt.Fprintf(w, `{"key":"sk-%d"}`, made.Add(1))
				return
			}
			asked.Add(1)
			equal(t, "question", r.RequestURI, fmt.Sprintf("/key/info?key=%x", sha256.Sum256([]byte("sk-1"))))
			if !strings.Contains(info, "info") {
				w.WriteHeader(http.StatusNotFound)
			}
			io.WriteString(w, info)
		})
		f := newFixture(t).load(offering(gateway("prod", everyone, Source{LiteLLM: &LiteLLM{URL: url, AdminKey: Secret{Env: "MASTER"}}})))
		f.credential("prod", f.token(nil))
		clear(f.p.minted.confirmed.newer) // a minute passes
		for range 2 {
			equal(t, info, f.credential("prod", f.token(nil)).Value != "sk-1", replaced)
		}
		equal(t, "questions", asked.Load(), 1)
	}
}

func TestClaimsInAVaultPathStayData(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen := r.Header.Get("X-Vault-Namespace") + " " + r.Header.Get("X-Vault-Token") + " " + r.RequestURI
		_ = json.NewEncoder(w).Encode(object{"data": object{"data": object{"key": seen, "other": 1}}})
	})
	f := newFixture(t).load(offering(gateway("prod", everyone, Source{Vault: &Vault{
		Address: url + "/", Namespace: "ns", Mount: "kv", Path: "/people/{user}/gateway", Field: "key", Token: &Secret{Env: "T"},
	}})))
	for user, want := range map[string]string{"auth0|1": "auth0%7C1", "a?version=1#": "a%3Fversion=1%23", "%2e%2e%2f": "%252e%252e%252f", "{sub}": "%7Bsub%7D"} {
		equal(t, user, f.credential("prod", f.token(object{"user": user})).Value, "ns value-of-T /v1/kv/data/people/"+want+"/gateway")
	}
	for _, user := range []any{"..", ".", "../admin", "a/b", `a\b`, "a\nb", "", nil, []string{"a", "b"}} {
		equal(t, fmt.Sprint(user), f.ask("prod", f.token(object{"user": user})).Code, 403)
	}
}

func TestVaultKubernetesLoginIsKeptUntilItIsRefused(t *testing.T) {
	var logins, valid atomic.Int64
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Path == "/v1/auth/kubernetes/login" && string(body) == `{"jwt":"pod","role":"foyer"}`:
			valid.Store(logins.Add(1))
			fmt.Fprintf(w, `{"auth":{"client_token":"t%d","lease_duration":3600}}`, valid.Load())
		case r.Header.Get("X-Vault-Token") == fmt.Sprint("t", valid.Load()):
			io.WriteString(w, `{"data":{"data":{"value":"v"}}}`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	f := newFixture(t).load(offering(gateway("prod", everyone, Source{Vault: &Vault{
		Address: url, Path: "shared", Kubernetes: &VaultKubernetes{Role: "foyer", TokenFile: file(t, "pod\n")},
	}})))
	f.credential("prod", f.token(nil))
	f.credential("prod", f.token(nil))
	equal(t, "logins", logins.Load(), 1)
	valid.Store(0)
	f.credential("prod", f.token(nil))
	equal(t, "logins after a revocation", logins.Load(), 2)
}

func TestExchangeNeverHandsBackThePersonsToken(t *testing.T) {
	f := newFixture(t)
	f.idp.Mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		token := r.PostFormValue("subject_token")
		if r.PostFormValue("audience") != "echo" {
			r.PostForm.Del("subject_token")
			token = r.PostForm.Encode()
		}
		_ = json.NewEncoder(w).Encode(object{"access_token": token, "expires_in": 600})
	})
	client := Client{ClientID: "foyer", ClientSecret: Secret{Env: "S"}}
	f.load(offering(
		gateway("echo", everyone, Source{Exchange: &Exchange{Client: client, Audience: "echo"}}),
		gateway("good", everyone, Source{Exchange: &Exchange{Client: client, Scopes: []string{"a", "b"}, Parameters: map[string]string{"connector_id": "c", "requested_token_type": ""}}}),
	))
	equal(t, "echo", f.ask("echo", f.token(nil)).Code, 502)
	cred := f.credential("good", f.token(nil))
	equal(t, "request", strings.ReplaceAll(cred.Value, "urn%3Aietf%3Aparams%3Aoauth%3A", ""),
		"connector_id=c&grant_type=grant-type%3Atoken-exchange&scope=a+b&subject_token_type=token-type%3Aaccess_token")
	equal(t, "life", time.Until(cred.ExpiresAt).Round(time.Minute), 10*time.Minute)
}

func FuzzTemplate(f *testing.F) {
	f.Add("people/{sub}/x", "{sub}")
	f.Fuzz(func(t *testing.T, template, value string) {
		names := 0
		out, err := expand(template, func(claim string) (string, error) { names += len(claim) + 2; return value, nil })
		if want := len(template) - names + strings.Count(template, "{")*len(value); err == nil && len(out) != want {
			t.Errorf("%q with %q gave %q", template, value, out)
		}
	})
}
