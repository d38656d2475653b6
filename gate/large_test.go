package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/mcphttp"
)

func TestLargeDocs(t *testing.T) {
	const linking = mcphttp.PageSize + 5
	files := map[string]string{"hub.md": "# Hub\n\n" + strings.Repeat("A long page.\n\n", 20_000)}
	for i := range linking {
		files[fmt.Sprintf("p%d.md", i)] = "[hub](hub.md)"
	}
	cfg := minimal()
	cfg.Docs = folder(t, files)
	g := open(t, cfg, nil)
	entries := len(files) + 2 // with the built-in pages
	result := func(method, params string) gjson.Result {
		return gjson.Get(rpc(g, doors.PathMCP, method, params).Body.String(), "result")
	}
	tool := func(name, arguments string) gjson.Result {
		return gjson.Parse(result("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`).Get("content.0.text").Str)
	}
	whole := func(what string, lists ...gjson.Result) {
		t.Helper()
		seen, n := map[string]bool{}, 0
		for _, list := range lists {
			for _, name := range list.Array() {
				if strings.Contains(name.Str, ":doc/") {
					seen[name.Str], n = true, n+1
				}
			}
		}
		if n != entries || len(seen) != entries || len(lists[1].Array()) != entries-mcphttp.PageSize {
			t.Errorf("%s: the pages list %d entries, %d distinct; want %d", what, n, len(seen), entries)
		}
	}

	first := result("resources/list", "{}")
	second := result("resources/list", `{"cursor":`+first.Get("nextCursor").Raw+`}`)
	whole("resources/list", first.Get("resources.#.uri"), second.Get("resources.#.uri"))
	if second.Get("nextCursor").Exists() || result("resources/list", `{"cursor":"-1"}`).Exists() {
		t.Error("the list does not end, or takes a bad cursor")
	}
	first = tool("canon.by_type", `{"type":"DoctrineDoc"}`)
	second = tool("canon.by_type", `{"type":"DoctrineDoc","offset":`+first.Get("next_offset").Raw+`}`)
	whole("canon.by_type", first.Get("concepts.#.urn"), second.Get("concepts.#.urn"))
	if second.Get("next_offset").Exists() || second.Get("count").Int() != int64(entries) {
		t.Errorf("the last page says %.100s", second.Raw)
	}
	read := func(query string) gjson.Result {
		return gjson.Get(result("resources/read", `{"uri":"agenttool://canon/by-type/DoctrineDoc`+query+`"}`).Get("contents.0.text").Str, "#.urn")
	}
	whole("the resource", read(""), read("?offset=1000"))

	hub := tool("canon.lookup", `{"urn":"agenttool:doc/hub"}`)
	if got, want := hub.Get("[concept.referenced_by.#,neighbors.degree.in,neighbors.referenced_by.#]").Raw, fmt.Sprintf("[%d,%[1]d,%d]", linking, mcphttp.PageSize); got != want {
		t.Errorf("canon.lookup counts %s, want %s", got, want)
	}

	// The second time, each comes from the cache.
	for range 2 {
		for path, start := range map[string]string{
			"/public/docs/hub": "<!doctype", "/public/docs/hub.md": "# hub", "/v1/canon/urn%3Aagenttool%3Adoc%2Fhub/neighbors": `{"urn"`,
		} {
			if body := get(g, path).Body.String(); len(body) < 200_000 || !strings.HasPrefix(strings.ToLower(body), start) {
				t.Errorf("%s gives %d bytes: %.40s", path, len(body), body)
			}
		}
	}
}
