package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/foyer/foyer/internal/fetch"
)

// visitHeader tells the issuer that a request is from [Visit], not a browser.
const visitHeader = "Demo-Visit"

// Visit is the scratch home's $BROWSER. The issuer decides whether the person's
// real browser sees the page.
func Visit(ctx context.Context, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	req.Header.Set(visitHeader, "1")
	client := fetch.Client{NoRedirects: true}
	resp, err := client.Do(req)
	if err == nil && resp.Status == http.StatusSeeOther {
		_, err = client.Get(ctx, resp.Header.Get("Location"), "")
	}
	return err
}

// Ask is a script that calls a gateway with the key in its environment.
func Ask(ctx context.Context, out io.Writer, baseURL string) error {
	resp, err := new(fetch.Client).PostJSON(ctx, baseURL+"/chat/completions", os.Getenv("ACME_API_KEY"),
		[]byte(`{"model":"acme-large","stream":true,"messages":[{"role":"user","content":"hello"}]}`))
	if err != nil {
		return err
	}
	if resp.Status != http.StatusOK {
		return resp.StatusError()
	}
	fmt.Fprintln(out, gjson.Get(strings.TrimPrefix(string(resp.Body), "data: "), "choices.0.delta.content"))
	return nil
}

// Search is a script that searches over MCP, with the token in its environment
// if there is one.
func Search(ctx context.Context, out io.Writer, endpoint, query string) error {
	quoted, err := json.Marshal(query)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":`+string(quoted)+`}}}`))
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-11-25"},
	}
	if token := os.Getenv("ACME_ROOMS_TOKEN"); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := new(fetch.Client).Do(req)
	if err != nil {
		return err
	}
	if resp.Status != http.StatusOK {
		return resp.StatusError()
	}
	var lines string
	for _, result := range gjson.GetBytes(resp.Body, "result.structuredContent.results").Array() {
		lines += fmt.Sprintf("%s  %s\n", result.Get("title"), result.Get("url"))
	}
	io.WriteString(out, cmp.Or(lines, "nothing found\n"))
	return nil
}
