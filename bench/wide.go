package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// wideRounds is how many runs each median of a large input is taken from.
const wideRounds = 3

// A ledger holds costs by the name of the work, in the order first seen.
type ledger struct {
	names []string
	costs map[string][]cost
}

func (g *ledger) add(name string, c cost) {
	if g.costs == nil {
		g.costs = map[string][]cost{}
	}
	if g.costs[name] == nil {
		g.names = append(g.names, name)
	}
	g.costs[name] = append(g.costs[name], c)
}

func (g *ledger) time(name string) float64 {
	var times []float64
	for _, c := range g.costs[name] {
		times = append(times, c.time)
	}
	return median(times)
}

func (g *ledger) peak() (most float64) {
	for costs := range maps.Values(g.costs) {
		for _, c := range costs {
			most = max(most, c.peak)
		}
	}
	return most
}

// An input is one column of a table. If size is not 0, the work is done at a
// tenth of it too, and each cell says how many times more the whole cost.
type input struct {
	title string
	size  int
	work  func(g *ledger, size int)
}

// spread does the work of each input. Work that always takes less than floor,
// in seconds, is counted but gets no row.
func (l *lab) spread(name, heading string, floor float64, inputs ...input) {
	header := []string{heading}
	whole, tenth := make([]ledger, len(inputs)), make([]ledger, len(inputs))
	for i, in := range inputs {
		header = append(header, in.title)
		l.scoped(func() { in.work(&whole[i], in.size) })
		if in.size > 0 {
			l.scoped(func() { in.work(&tenth[i], in.size/10) })
		}
	}
	row := func(title string, format func(float64) string, value func(*ledger) float64) (cells []string, most float64) {
		cells = []string{title}
		for i, in := range inputs {
			v := value(&whole[i])
			cell := format(v)
			if in.size > 0 && v >= max(floor, 0.01) {
				cell += fmt.Sprintf(" (%.0fx)", v/value(&tenth[i]))
			}
			cells, most = append(cells, cell), max(most, v)
		}
		return cells, most
	}
	t, quick := l.table(name, header...), 0
	for _, work := range whole[0].names {
		if cells, most := row(work, seconds, func(g *ledger) float64 { return g.time(work) }); most >= floor {
			t.add(cells...)
		} else {
			quick++
		}
	}
	cells, _ := row("peak memory", megabytes, (*ledger).peak)
	t.add(cells...)
	if quick > 0 {
		t.note = fmt.Sprintf("The other %d take under %s on every input.", quick, seconds(floor))
	}
}

func (l *lab) wideCommands() {
	story := func(g *ledger, s shape, platforms, settings int) {
		h, is := l.newPerson(), l.newIssuer(s.roundTrip)
		if settings > 0 {
			h.write(".claude.json", largeSettings(settings))
		}
		for range platforms - 1 {
			h.run("connect", l.newSite(is, s).origin, "--yes")
		}
		site := l.newSite(is, s)
		for range wideRounds {
			step := func(name string, args ...string) { g.add("`"+name+"`", h.costOf("", args...)) }
			step("connect ORIGIN", "connect", site.origin, "--yes")
			step("use --dry-run", append(useArgs(site), "--dry-run")...)
			step("use", useArgs(site)...)
			for _, command := range []string{"connect", "list", "status", "prompt", "shell bash", "token", "run -- true", "doctor"} {
				step(command, strings.Fields(command)...)
			}
			g.add("`bridge`, to a list of tools", h.costOf(initialize+"\n"+initialized+"\n"+listTools, "bridge", "--server", "s0"))
			step("use --none", "use", "--none")
			step("disconnect", "disconnect", site.origin)
			step("look", "look", site.origin)
			step("check", "check", site.origin)
		}
	}
	l.spread("commands", "Command", 0,
		input{"Small", 0, func(g *ledger, _ int) { story(g, shape{}, 1, 0) }},
		input{"10,000 profiles", 10_000, func(g *ledger, n int) { story(g, shape{profiles: n}, 1, 0) }},
		input{"20 platforms", 20, func(g *ledger, n int) { story(g, shape{profiles: 10}, n, 0) }},
		input{"200 MCP servers", 200, func(g *ledger, n int) { story(g, shape{servers: n}, 1, 0) }},
		input{"70 MB `.claude.json`", 70e6, func(g *ledger, n int) { story(g, shape{}, 1, n) }},
		input{"100 ms round trip", 0, func(g *ledger, _ int) { story(g, shape{roundTrip: 100 * time.Millisecond}, 1, 0) }},
	)
}

// largeSettings returns a .claude.json grown by the history of many projects.
func largeSettings(size int) string {
	var b strings.Builder
	b.WriteString("{\n  \"projects\": {\n")
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, "    \"/src/%d\": {\n      \"history\": [\n%s        {}\n      ]\n    },\n", i,
			strings.Repeat("        {\"display\": \"run the \\\"tests\\\" and fix what fails\", \"pastedContents\": {}},\n", 20))
	}
	return b.String() + "    \"/src\": {}\n  }\n}\n"
}

func (l *lab) wideRoutes() {
	is := l.newIssuer(0)
	visit := func(g *ledger, size shape) {
		s := l.newSite(is, size)
		// The same text in every request keeps the rows comparable.
		common := word(0) + " " + word(1) + " " + word(50)
		routes := s.routes(common)
		for _, name := range slices.Sorted(maps.Keys(routes)) {
			r := routes[name]
			var reply []byte
			first := clock(func() { reply = r.send() })
			if r.body != "" && (bytes.Contains(reply, []byte(`"error":`)) || bytes.Contains(reply, []byte(`"isError":true`))) {
				failf("%s: %.300s", name, reply)
			}
			g.add(name, cost{time: first})
			for range wideRounds - 1 {
				g.add(name, cost{time: clock(func() { r.try(io.Discard) })})
			}
		}
		_, peak := resident(s.pid)
		g.add("`foyer serve`, until it listens", cost{s.startup, peak})
		g.add("`foyer access`", s.costOf("", "access", "groups=engineering"))
		g.add("`foyer check`", s.costOf("", "check", s.origin))
		g.add("`foyer init`", l.newHome("init").costOf("", "init"))
	}
	l.spread("routes", "Route or command", 0.005,
		input{"Small", 0, func(g *ledger, _ int) { visit(g, shape{}) }},
		input{"25,000 pages (110 MB)", 25_000, func(g *ledger, n int) { visit(g, shape{pages: n}) }},
		input{"One 5 MB page", 5e6, func(g *ledger, n int) { visit(g, shape{pages: 1, pageSize: n}) }},
		input{"10,000 profiles", 10_000, func(g *ledger, n int) { visit(g, shape{profiles: n}) }},
		input{"100 rooms of 100 pages", 100, func(g *ledger, n int) { visit(g, shape{rooms: n}) }},
	)
}

// routes returns a request for every door that the site lists, and for each
// MCP call whose work grows with the site. They ask for the first page, which
// every other links to.
func (s *site) routes(query string) map[string]request {
	page := pageName(0)
	urn := "urn:agenttool:doc/" + page
	fill := strings.NewReplacer("{urn}", url.QueryEscape(urn), "{type}", "DoctrineDoc", "{page}", page, "{did}", url.QueryEscape(agentID),
		"{room}", "room0", "{id}", "p0", "{name}", "route-not-found")
	api, rooms := s.profiles().token, s.issuer.token(s.origin+pathRooms)
	routes := map[string]request{}
	add := func(name, path, body string) {
		r := request{url: s.origin + fill.Replace(path), body: body}
		if strings.HasPrefix(path, "/asp/") {
			r.token = api
		} else if strings.Contains(path, "/rooms") || strings.Contains(path, "/agents/") {
			r.token = rooms
		}
		routes[strings.TrimSpace("`"+path+"` "+name)] = r
	}
	for line := range strings.Lines(s.run("serve", "--dry-run")) {
		words := strings.Fields(line)
		switch method, path := words[0], strings.TrimPrefix(words[1], s.origin); {
		case strings.Contains(path, "{file}"):
		case method == "GET":
			add("", path, "")
		case strings.HasPrefix(path, "/v1/mcp"):
			add("initialize", path, initialize)
			add("tools/list", path, listTools)
			add("resources/list", path, `{"jsonrpc":"2.0","id":1,"method":"resources/list"}`)
		default:
			add("", path, `{"env_var":"ACME_API_KEY"}`)
		}
	}
	routes["`/public/docs?q=`"] = request{url: s.origin + "/public/docs?q=" + url.QueryEscape(query)}
	add("search", pathSearch, call("search", "query", query))
	add("fetch", pathSearch, call("fetch", "id", urn))
	add("search", pathRooms, call("search", "query", query))
	add("fetch", pathRooms, call("fetch", "id", request{url: s.origin + pathRooms, token: rooms}.search(query)[0].ID))
	add("canon.lookup", "/v1/mcp", call("canon.lookup", "urn", urn))
	add("canon.by_type", "/v1/mcp", call("canon.by_type", "type", "DoctrineDoc"))
	return routes
}

func (l *lab) wideCastle() {
	story := func(g *ledger, files int) {
		h := l.newHome("castle")
		checkout := h.writePages("checkout", files, usualPage)
		git := func(args ...string) string {
			return output(h.command("git", append([]string{"-C", checkout, "-c", "user.name=bench", "-c", "user.email=bench@example.com"}, args...)...))
		}
		git("init")
		git("add", ".")
		git("commit", "-m", "pages")
		paths := make([]string, files)
		for i := range paths {
			paths[i] = fmt.Sprintf(`{"path":"%s.md","logical_id":"castle:document:page%d","kind":"document"}`, pageName(i), i)
		}
		source := " --castle-root checkout --selection selection.json"
		h.write("selection.json", fmt.Sprintf(`{"schema":"castle-agenttool-selection/v1","revision":%q,"audience":"local-private","purpose":"measuring",
			"retention":"none","paths":[%s],"retire_paths":[]}`, strings.TrimSpace(git("rev-parse", "HEAD")), strings.Join(paths, ",")))
		for round := range wideRounds {
			for _, command := range []string{"plan" + source, "sync" + source, "search " + word(1), "show " + pageName(0) + ".md", "status", "withdraw --reason done"} {
				args := strings.Fields(fmt.Sprintf("castle %s --data-root store%d", command, round))
				g.add("`castle "+args[1]+"`", h.costOf("", args...))
			}
		}
	}
	l.spread("castle", "Command", 0, input{"10 files", 0, func(g *ledger, _ int) { story(g, 10) }}, input{"2,000 files", 2000, story})
}
