package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// The caps under which an input past a limit is tried.
const (
	memoryCap = "--data=536870912"
	timeCap   = "--cpu=10"
)

// tryLimits brings foyer far more than each limit allows. It must say so,
// within the caps.
func (l *lab) tryLimits() {
	t := l.table("limits", "Input", "Refused in", "Peak memory")
	var wrong []error
	try := func(title string, h home, stdin, want string, args ...string) {
		c, out, _ := h.weigh(stdin, append([]string{"prlimit", memoryCap, timeCap, l.foyer}, args...)...)
		if !strings.Contains(out, want) || strings.Contains(out, "goroutine ") {
			wrong = append(wrong, fmt.Errorf("%s: want a refusal with %q, got\n%.600s", title, want, out))
		}
		t.add(title, seconds(c.time), megabytes(c.peak))
	}
	// An empty text stands for a file of 4 GiB.
	put := func(h home, name, text string) {
		if h.write(name, text); text == "" {
			check(os.Truncate(h.file(name), 4<<30))
		}
	}
	nested := strings.Repeat("[", 1e6)
	thousand := func(item string) string { return "[" + strings.Repeat(item+",", 1000) + "]" }
	aliases := "x-a: &a {groups: " + thousand("g") + "}\nx-b: &b {id: p, for: *a, mcp_servers: " + thousand("{name: s}") + "}\nprofiles: " + thousand("*b")

	const config = "name: Acme\norigin: https://acme.example\nsummary: Limits.\n"
	for _, c := range []struct{ title, keys, file, text, want string }{
		{"a 4 GiB `foyer.yaml`", "", "foyer.yaml", "", "32 MiB"},
		{"YAML nested a million deep", "", "foyer.yaml", config + "x-a: " + nested, "depth"},
		{"YAML aliases that expand a thousandfold", "", "foyer.yaml", config + aliases, "alias"},
		{"a 4 GiB page", "docs: docs", "docs/a.md", "", "16 MiB"},
		{"10 MB of front matter", "docs: docs", "docs/a.md", "---\n" + strings.Repeat("a: b\n", 2e6) + "---\n", "64 KiB"},
		{"a 4 GiB registry", "registry: a.json", "a.json", "", "64 MiB"},
		{"a 4 GiB rights index", "rights: a.json", "a.json", "", "1 MiB"},
	} {
		h := l.newHome("limit")
		h.write("foyer.yaml", config+c.keys)
		put(h, c.file, c.text)
		try(c.title, h, "", c.want, "serve", "--dry-run")
	}

	h, s := l.connected()
	try("a 100 MB message to `bridge`", h, strings.Repeat("x", 100e6), "32 MiB", "bridge", "--server", "s0")
	put(h, "selection.json", "")
	try("a 4 GiB Castle selection", h, "", "1024 KiB", "castle", "plan", "--selection", "selection.json")
	h.run("use", "--none")
	put(h, ".claude.json", "")
	try("a 4 GiB settings file", h, "", "256 MiB", useArgs(s)...)
	put(h, ".claude.json", `{"a":`+nested)
	try("settings nested a million deep", h, "", "nest", useArgs(s)...)

	endless := "http://" + l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != pathCompass && r.URL.Path != "/.well-known/agent-setup" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		for spaces := strings.Repeat(" ", 64<<10); r.Method != http.MethodHead; {
			if _, err := io.WriteString(w, spaces); err != nil {
				return
			}
		}
	}))
	try("endless replies to `connect`", h, "", "4 MiB", "connect", endless)
	try("endless replies to `check`", h, "", "limit.size", "check", endless)

	output(h.command("prlimit", memoryCap, timeCap, fmt.Sprint("--pid=", s.pid)))
	large := h.write("large.json", strings.Repeat(" ", 100e6))
	for _, c := range []struct{ title, path, token, body, want string }{
		{"a 100 MB MCP request", pathSearch, "", "@" + large, "413"},
		{"a 100 MB credential request", pathProfiles + "/p0/credential", s.profiles().token, "@" + large, "413"},
		{"100 KB of headers", pathSearch, strings.Repeat("x", 100e3), "", "431"},
	} {
		args := []string{"--silent", "--output", os.DevNull, "--write-out", "%{http_code} %{time_total}", "--data-binary", cmp.Or(c.body, "{}"), s.origin + c.path}
		for name, values := range (request{token: c.token, body: "{}"}).header() {
			args = append(args, "--header", name+": "+values[0])
		}
		var status string
		var took float64
		must(fmt.Sscan(output(h.command("curl", args...)), &status, &took))
		if status != c.want {
			failf("%s: got status %s, want %s", c.title, status, c.want)
		}
		_, peak := resident(s.pid)
		t.add(c.title, seconds(took), megabytes(peak))
	}
	check(errors.Join(wrong...))
}
