package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A sample is one measurement of one contender.
type sample func() float64

// interleave takes turns among the samples, starting each round with another,
// and returns their medians. A first round warms up and is not counted.
func interleave(rounds int, samples ...sample) []float64 {
	taken := make([][]float64, len(samples))
	for round := range rounds + 1 {
		for turn := range samples {
			i := (round + turn) % len(samples)
			if v := samples[i](); round > 0 {
				taken[i] = append(taken[i], v)
			}
		}
	}
	medians := make([]float64, len(samples))
	for i := range taken {
		medians[i] = median(taken[i])
	}
	return medians
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// clock returns how many seconds f takes.
func clock(f func()) float64 {
	began := time.Now()
	f()
	return time.Since(began).Seconds()
}

// timed samples a command from start to exit, with its output discarded.
func (h home) timed(program string, args ...string) sample {
	program = must(exec.LookPath(program))
	return func() float64 {
		cmd := h.command(program, args...)
		return clock(func() {
			if err := cmd.Run(); err != nil {
				output(h.command(program, args...)) // to show why
				failf("%s: %w", cmd, err)
			}
		})
	}
}

// A cost is time in seconds and peak memory in bytes.
type cost struct{ time, peak float64 }

// weigh runs a command under GNU time. A child of this process would be
// charged with the memory of its parent.
func (h home) weigh(stdin string, command ...string) (c cost, out string, err error) {
	report := h.file(".peak")
	cmd := h.command("time", append([]string{"--quiet", "--format=%M", "--output=" + report}, command...)...)
	cmd.Stdin = strings.NewReader(stdin)
	var data []byte
	c.time = clock(func() { data, err = cmd.CombinedOutput() })
	c.peak = kilobytes(strings.TrimSpace(readFile(report)))
	return c, string(data), err
}

// costOf weighs a foyer command that must succeed.
func (h home) costOf(stdin string, args ...string) cost {
	c, out, err := h.weigh(stdin, append([]string{h.foyer}, args...)...)
	if err != nil || stdin != "" && strings.Contains(out, `"error"`) {
		failf("foyer %s: %v\n%.3000s", strings.Join(args, " "), err, out)
	}
	return c
}

// A request is a GET, or a POST of JSON if it has a body.
type request struct{ url, token, body string }

func (r request) header() http.Header {
	h := http.Header{}
	if r.token != "" {
		h.Set("Authorization", "Bearer "+r.token)
	}
	if r.body != "" {
		h.Set("Content-Type", "application/json")
		h.Set("Accept", "application/json, text/event-stream")
		h.Set("Mcp-Protocol-Version", mcpVersion)
	}
	return h
}

func (r request) method() string {
	if r.body != "" {
		return http.MethodPost
	}
	return http.MethodGet
}

func (r request) try(into io.Writer) (status int) {
	req := must(http.NewRequest(r.method(), r.url, strings.NewReader(r.body)))
	req.Header = r.header()
	req.Header.Set("Accept-Encoding", "identity")
	resp := must(http.DefaultClient.Do(req))
	defer resp.Body.Close()
	must(io.Copy(into, resp.Body))
	return resp.StatusCode
}

// send returns the body of a reply that must be a success.
func (r request) send() []byte {
	var body bytes.Buffer
	if status := r.try(&body); status != http.StatusOK {
		failf("%s answered %d: %.300s", r.url, status, body.Bytes())
	}
	return body.Bytes()
}

// rate samples how many requests a second a server answers, with wrk. If there
// are bodies, it takes them in turn. Every reply must be a success.
func (h home) rate(r request, bodies ...string) sample {
	var script strings.Builder
	fmt.Fprintf(&script, "wrk.method = %q\n", r.method())
	for name, values := range r.header() {
		fmt.Fprintf(&script, "wrk.headers[%q] = %q\n", name, values[0])
	}
	if len(bodies) > 0 {
		fmt.Fprintf(&script, `local all, i = {}, 0
function init() for _, body in ipairs({[==[%s]==]}) do all[#all+1] = wrk.format(nil, nil, nil, body) end end
function request() i = i %% #all + 1; return all[i] end
`, strings.Join(bodies, "]==], [==["))
	}
	file := h.newHome("wrk").write("script.lua", script.String())
	return func() float64 {
		out := output(h.command("wrk", "--threads=1", "--connections=32", "--duration=2s", "--timeout=10s", "--script="+file, r.url))
		_, rest, ok := strings.Cut(out, "Requests/sec:")
		if !ok || strings.Contains(out, "Non-2xx") || strings.Contains(out, "Socket errors") {
			failf("some requests failed:\n%s", out)
		}
		return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
	}
}

// mcpVersion is the newest revision that every peer speaks.
const mcpVersion = "2025-11-25"

const (
	initialize  = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpVersion + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	listTools   = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
)

func call(tool, argument, value string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{%q:%s}}}`, tool, argument, must(json.Marshal(value)))
}

type hit struct{ ID, URL string }

// search calls the search tool at r's address.
func (r request) search(query string) []hit {
	r.body = call("search", "query", query)
	var reply struct {
		Result struct{ StructuredContent *struct{ Results []hit } }
	}
	body := r.send()
	check(json.Unmarshal(body, &reply))
	if reply.Result.StructuredContent == nil {
		failf("%s did not search: %.300s", r.url, body)
	}
	return reply.Result.StructuredContent.Results
}
