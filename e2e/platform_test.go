//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/foyer/foyer/internal/issuertest"
)

func TestOpaqueTokensAndTokenExchange(t *testing.T) {
	t.Parallel()
	r := newRig(t, "opaque")
	r.serve(`  introspection: {client_id: foyer-server, client_secret: {env: CLIENT_SECRET}, cache: 1s}
x-client: &client {client_id: foyer-server, client_secret: {env: CLIENT_SECRET}}
x-profile: &profile {display_name: P, for: {groups: engineering}, mcp_servers: [{name: m, url: "https://m.example", auth: {env_var: KEY}}]}
profiles:
  - {<<: *profile, id: prod, credentials: {KEY: {exchange: {<<: *client, audience: "https://gateway.acme.example"}}}}
  - {<<: *profile, id: wrong, credentials: {KEY: {exchange: {<<: *client, audience: "https://other.example"}}}}
`)
	profiles := func(token string) string { return r.send(r.origin+"/asp/v1/profiles", token, "") }
	token := r.signIn("engineering", "/asp/v1")
	if strings.Contains(token.AccessToken, ".") || token.RefreshToken == "" {
		t.Fatal("want an opaque access token and a refresh token")
	}
	r.expect(profiles(token.AccessToken), "200 ", `"id":"prod"`, `"handle":"engineering"`)
	r.expect(profiles(r.signIn("sales", "/asp/v1").AccessToken), "200 ", `"profiles":[]`)
	r.expect(profiles(r.signIn("engineering", "/other").AccessToken), "401 ", "another audience")
	r.expect(profiles(token.RefreshToken), "401 ")
	r.expect(profiles("made-up"), "401 ")

	askProvider := func(path string, form url.Values) string {
		resp, err := http.PostForm(r.issuer+path, form)
		r.must(err)
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		r.must(err)
		return string(body)
	}
	exchanged := stringField(r.expect(r.credential("prod", token.AccessToken), "200 ", "expires_at"), "value")
	r.expect(askProvider("/token/introspection", url.Values{"token": {exchanged}, "client_id": {"foyer-server"}, "client_secret": {"made up+secret"}}),
		`"active":true`, `"sub":"engineering"`, `"aud":"https://gateway.acme.example"`)
	r.expect(profiles(exchanged), "401 ")
	r.expect(r.credential("wrong", token.AccessToken), "502 ", "exchange")

	askProvider("/token/revocation", url.Values{"token": {token.AccessToken}, "client_id": {"foyer"}})
	r.await("401 ", func() string { return profiles(token.AccessToken) })
}

func TestVault(t *testing.T) {
	t.Parallel()
	r, addr := newRig(t, "jwt"), freeAddress(t)
	r.start(addr, r.program("vault"), "server", "-dev", "-dev-no-store-token", "-dev-root-token-id=root", "-dev-listen-address="+addr, "-log-level=error")
	vault := func(path, body string) string { return r.send("http://"+addr+"/v1/"+path, "root", body) }
	r.await("200 ", func() string { return vault("secret/data/people/auth0%7C1/gateway", `{"data":{"key":"first"}}`) })
	r.expect(vault("secret/data/people/other/gateway", `{"data":{"key":"second"}}`), "200 ")
	r.expect(vault("sys/policies/acl/foyer", fmt.Sprintf(`{"policy":%q}`, fenced(t, "credentials.md", "hcl"))), "204 ")
	r.write("vault-token", stringField(vault("auth/token/create", `{"policies":["foyer"]}`), "client_token"))

	// Vault asks Kubernetes about the pod's token, and this stands in for it.
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, `{"apiVersion":"authentication.k8s.io/v1","kind":"TokenReview",`+
			`"status":{"authenticated":true,"audiences":["vault"],"user":{"username":"system:serviceaccount:agents:foyer","uid":"1"}}}`)
	}))
	defer cluster.Close()
	r.write("pod-token", issuertest.New(t).Token("vault", map[string]any{
		"aud": []string{"vault"}, "nbf": time.Now().Unix(),
		"kubernetes.io": map[string]any{"namespace": "agents", "serviceaccount": map[string]string{"name": "foyer", "uid": "1"}},
	}))
	r.expect(vault("sys/auth/kubernetes", `{"type":"kubernetes"}`), "204 ")
	r.expect(vault("auth/kubernetes/config", `{"kubernetes_host":"`+cluster.URL+`","disable_local_ca_jwt":true}`), "204 ")
	r.expect(vault("auth/kubernetes/role/foyer",
		`{"bound_service_account_names":"foyer","bound_service_account_namespaces":"agents","audience":"vault","token_policies":"foyer"}`), "204 ")

	r.serve(`x-vault: &vault {address: "http://` + addr + `", path: "people/{sub}/gateway", field: key}
x-profile: &profile {display_name: P, for: everyone, mcp_servers: [{name: m, url: "https://m.example", auth: {env_var: KEY}}]}
profiles:
  - {<<: *profile, id: token, credentials: {KEY: {vault: {<<: *vault, token: {file: vault-token}}}}}
  - {<<: *profile, id: pod, credentials: {KEY: {vault: {<<: *vault, kubernetes: {role: foyer, token_file: pod-token}}}}}
`)
	for person, want := range map[string]string{
		"auth0|1": `200 {"value":"first"`, "other": `200 {"value":"second"`,
		"nobody": "502 ", "x/../other": "403 ", "x%2F..%2Fother": "502 ", "other/gateway?": "403 ",
	} {
		token := r.signIn(person, "/asp/v1").AccessToken
		r.expect(r.credential("token", token), want)
		r.expect(r.credential("pod", token), want)
	}
	token := r.signIn("other", "/asp/v1").AccessToken
	r.expect(vault("secret/data/people/other/gateway", `{"data":{"key":"rotated"}}`), "200 ")
	r.expect(vault("sys/leases/revoke-prefix/auth/kubernetes", `{"sync":true}`), "204 ")
	r.expect(r.credential("pod", token), "rotated")
}

func TestPrivateMCP(t *testing.T) {
	t.Parallel()
	r := newRig(t, "jwt")
	r.write("key.pem", issuertest.NewPEM(t))
	r.write("handbook/deploy.md", "# Deploy\n\n## Rollback\n\nUndo a release.\n")
	r.serve(`signing_keys: [key.pem]
profiles:
  - id: docs
    display_name: Docs
    for: everyone
    mcp_servers: [{name: rooms, url: "` + r.origin + `/v1/mcp/rooms", auth: {env_var: TOKEN}}]
    credentials: {TOKEN: {signed: {}}}
rooms:
  - {id: handbook, docs: handbook, for: {groups: engineering}}
agents:
  - {did: "did:web:acme.example:support", name: Support, for: {groups: engineering}, wake: handbook, listings: [{id: triage, name: Triage}]}
`)
	rooms, agent := r.origin+"/v1/mcp/rooms", r.origin+"/v1/mcp/agents/did%3Aweb%3Aacme.example%3Asupport"
	own := r.signIn("engineering", "/v1/mcp/rooms").AccessToken
	signed := stringField(r.credential("docs", r.signIn("engineering", "/asp/v1").AccessToken), "value")
	t.Run("rooms", func(t *testing.T) { conformance(t, rooms, signed) })
	t.Run("agent", func(t *testing.T) { conformance(t, agent, own) })
	t.Run("clients", func(t *testing.T) {
		searchAndFetch(t, "v1", withBearer(t, rooms, own), "2025-11-25")
		searchAndFetch(t, "v2-current", withBearer(t, rooms, signed), "2026-07-28")
	})
	t.Run("inspector", func(t *testing.T) {
		for want, args := range map[string][]string{
			`"listings.get"`:  {agent, "--method", "tools/list", "--strict"},
			`"memory.search"`: {agent, "--header", "Authorization: Bearer " + signed, "--method", "tools/list", "--strict"},
			"handbook/deploy": {rooms, "--header", "Authorization: Bearer " + own, "--method", "tools/call", "--tool-name", "search", "--tool-arg", "query=rollback"},
		} {
			args = append(append([]string{"--cli"}, args...), "--transport", "http", "--stored-auth-only", "--format", "json")
			if out := nodeTool(t, "mcp-inspector", args...); !strings.Contains(out, want) {
				t.Errorf("want %s in %s", want, out)
			}
		}
	})
}
