package gate_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foyer/foyer/gate"
)

const origin = "https://agents.acme.example"

func minimal() gate.Config {
	return gate.Config{Name: "Acme", Origin: origin, Summary: "Acme's platform for agents."}
}

// folder writes files into a new folder.
func folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// fullest uses every key but rights, whose text is not the project's to hold.
func fullest(t testing.TB) (gate.Config, *gate.Options) {
	cfg := minimal()
	cfg.Docs, cfg.Registry, cfg.Language = "docs", "registry.jsonld", "en"
	cfg.Card = &gate.Card{Kind: "infra", DependsOn: []string{"billing"}}
	cfg.Support, cfg.Privacy = "help@acme.example", "https://acme.example/privacy"
	cfg.Channels = []gate.Channel{{ID: "source", Href: "https://git.acme.example/agents"}, {ID: "packages", Href: "https://pkg.acme.example"}}
	cfg.APIs = []gate.API{{Name: "Orders", URL: "https://api.acme.example/v1", OpenAPI: "https://api.acme.example/openapi.json", Docs: "https://acme.example/api"}}
	cfg.Related = []gate.Related{{Name: "Acme Labs", URL: "https://labs.acme.example/public/discovery", Note: "Research."}}
	cfg.MCPRegistry = &gate.Listing{Name: "example.acme/docs", Version: "1.0.0", Listing: "https://registry.example/acme", PublishedAt: "2026-08-01"}
	cfg.Words = gate.Words{Invitation: "Come in.", Prompts: []string{"How do I deploy?"}}
	dir := folder(t, map[string]string{
		"docs/index.md":               "# Welcome\n\nStart with [deploying](guide/deploy.md#rollback), not [this](secret.md) or [that](gone.md).\n",
		"docs/guide/deploy.md":        "---\ntitle: Deploy\norder: 1\n---\nShip with `acme deploy`.\n\n![Flow](flow.svg)\n\n## Rollback\n\nUndo a release.\n",
		"docs/guide/flow.svg":         `<svg xmlns="http://www.w3.org/2000/svg"/>`,
		"docs/guide/neighbors.md":     "# Neighbors\n\nSee [home](../index.md).\n",
		"docs/guide/Two words (1).md": "\ufeff# Two words\r\n\r\nSaved on Windows.",
		"docs/指南/安装.mdx":              "import X from './x'\n\n# 安装\n\n<X>下载程序。</X>\n",
		"docs/secret.md":              "---\ndraft: true\n---\n# Zebrafish plan\n\nzebrafish ![x](hidden.png)\n",
		"docs/hidden.png":             "zebrafish",
		"docs/unlisted.md":            "---\nunlisted: true\n---\nzebrafish\n",
		"docs/.notes/a.md":            "zebrafish\n",
		"docs/broken.md":              "---\ntitle: [unclosed\n---\nzebrafish\n",
		"registry.jsonld": `{"version":"3","@graph":[{"@id":"acme:term/tenant","@type":"acme:Term","english_name":"Tenant",
			"description":"One customer's space.","references":["agenttool:doc/index","acme:term/missing"]}]}`,
	})
	return cfg, &gate.Options{
		Dir: dir, Connect: true, Rooms: true, Agents: []string{"did:web:acme.example:support"}, WellKnown: []string{"/.well-known/agent-setup"},
	}
}

func open(t testing.TB, cfg gate.Config, opts *gate.Options) *gate.Gate {
	t.Helper()
	g, err := gate.New(cfg, opts)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func openFullest(t testing.TB) *gate.Gate {
	t.Helper()
	cfg, opts := fullest(t)
	return open(t, cfg, opts)
}

// send makes a request whose Host is not the origin's. A header is "Name: value".
func send(h http.Handler, method, target string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://internal.test"+strings.TrimPrefix(target, origin), body)
	for _, line := range headers {
		key, value, _ := strings.Cut(line, ": ")
		r.Header.Add(key, value)
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func get(h http.Handler, target string, headers ...string) *httptest.ResponseRecorder {
	return send(h, http.MethodGet, target, nil, headers...)
}

func rpc(h http.Handler, path, method, params string) *httptest.ResponseRecorder {
	body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
	return send(h, http.MethodPost, path, strings.NewReader(body),
		"Content-Type: application/json", "Accept: application/json, text/event-stream", "MCP-Protocol-Version: 2025-11-25")
}

func call(h http.Handler, path, tool, arguments string) *httptest.ResponseRecorder {
	return rpc(h, path, "tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
}

func decode[T any](t testing.TB, w *httptest.ResponseRecorder) (v T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &v); err != nil {
		t.Fatalf("%v in %s", err, w.Body)
	}
	return v
}
