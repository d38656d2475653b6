//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// conformance runs, against one endpoint, the official scenarios that suit a
// read-only server with tools of its own. bearer may be empty.
func conformance(t *testing.T, endpoint, bearer string) {
	t.Helper()
	if bearer != "" {
		endpoint = withBearer(t, endpoint, bearer)
	}
	baseline, err := filepath.Abs("testdata/conformance-baseline.yml")
	if err != nil {
		t.Fatal(err)
	}
	for revision, scenarios := range map[string][]string{
		"2025-11-25": {"server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"},
		"2026-07-28": {
			"tools-list", "resources-list", "sep-2164-resource-not-found", "dns-rebinding-protection",
			"caching", "http-header-validation", "server-sse-multiple-streams", "server-stateless",
		},
	} {
		for _, scenario := range scenarios {
			t.Run(revision+"/"+scenario, func(t *testing.T) {
				t.Parallel()
				args := []string{"server", "--url", endpoint, "--spec-version", revision, "--scenario", scenario}
				want := " 0 failed"
				if scenario == "server-stateless" {
					args, want = append(args, "--expected-failures", baseline), " 4 failed"
				}
				if out := nodeTool(t, "conformance", args...); !strings.Contains(out, want) || strings.Contains(out, "Passed: 0/") {
					t.Error(out)
				}
			})
		}
	}
}

// withBearer returns an address for endpoint that adds a token, which the
// conformance suite has no way to send.
func withBearer(t *testing.T, endpoint, bearer string) string {
	t.Helper()
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	origin := &url.URL{Scheme: target.Scheme, Host: target.Host}
	proxy := httptest.NewUnstartedServer(nil)
	own := "http://" + proxy.Listener.Addr().String()
	proxy.Config.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(origin)
		r.Out.Header.Set("Authorization", "Bearer "+bearer)
		if r.In.Header.Get("Origin") == own {
			r.Out.Header.Set("Origin", origin.String())
		}
	}}
	proxy.Start()
	t.Cleanup(proxy.Close)
	return own + target.EscapedPath()
}

func TestPublicMCPConformance(t *testing.T) {
	origin := serveGate(t, "", "docs: ./docs\n")
	t.Run("canon", func(t *testing.T) { conformance(t, origin+"/v1/mcp/canon", "") })
	t.Run("graph", func(t *testing.T) { conformance(t, origin+"/v1/mcp", "") })
}

func searchAndFetch(t *testing.T, client, endpoint, revision string) {
	t.Helper()
	out := nodeScript(t, "mcp-client.cjs", client, endpoint, "rollback")
	var got struct {
		Version, Text string
		Tools         []string
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatalf("%v in %s", err, out)
	}
	if got.Version != revision || !slices.Equal(got.Tools, []string{"search", "fetch"}) || !strings.HasPrefix(got.Text, "# Deploy\n") {
		t.Errorf("%s got %s", client, out)
	}
}

func TestTypeScriptClients(t *testing.T) {
	endpoint := serveGate(t, "", "docs: ./docs\n") + "/v1/mcp/canon"
	searchAndFetch(t, "v1", endpoint, "2025-11-25")
	searchAndFetch(t, "v2-previous", endpoint, "2025-11-25")
	searchAndFetch(t, "v2-current", endpoint, "2026-07-28")
}

func TestInspector(t *testing.T) {
	origin := serveGate(t, "", "docs: ./docs\n")
	for _, c := range []struct{ path, args, want string }{
		{"/v1/mcp/canon", "--method tools/list --strict", `"fetch"`},
		{"/v1/mcp/canon", "--method tools/call --tool-name search --tool-arg query=rollback", "urn:agenttool:doc/guide/deploy"},
		{"/v1/mcp/canon", "--protocol-era modern --method tools/call --tool-name fetch --tool-arg id=urn:agenttool:doc/guide/deploy", "Undo a release."},
		{"/v1/mcp/canon", "--method resources/read --uri agenttool://discovery", "agenttool-discovery/v1"},
		{"/v1/mcp", "--protocol-era modern --method tools/list --strict", `"wake.platform"`},
	} {
		args := append([]string{"--cli", origin + c.path, "--transport", "http", "--stored-auth-only", "--format", "json"}, strings.Fields(c.args)...)
		if out := nodeTool(t, "mcp-inspector", args...); !strings.Contains(out, c.want) {
			t.Errorf("%s: %s", c.args, out)
		}
	}
}
