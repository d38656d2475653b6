package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A shape says how large a platform is. The zero value is the smallest one.
type shape struct {
	docs      string // an existing folder, in place of pages
	pages     int
	pageSize  int // in bytes
	profiles  int
	others    int // further profiles, which the caller does not get
	servers   int // in the first profile, each with a credential
	rooms     int // of 100 pages each
	roundTrip time.Duration
}

// A site is foyer serving one platform.
type site struct {
	*server
	home
	origin string
	issuer *issuer
}

const (
	pathCompass  = "/public/discovery"
	pathSearch   = "/v1/mcp/canon"
	pathRooms    = "/v1/mcp/rooms"
	pathProfiles = "/asp/v1/profiles"
	agentID      = "did:web:acme.example:support"
)

func (l *lab) newSite(is *issuer, s shape) *site {
	h, address := l.newHome("site"), freeAddress()
	origin := "http://" + l.distant(address, s.roundTrip)
	if s.docs == "" {
		s.docs = h.writePages("docs", cmp.Or(s.pages, 10), cmp.Or(s.pageSize, usualPage))
	}
	var b strings.Builder
	fmt.Fprintf(&b, `name: Acme %s
origin: %s
summary: A platform to measure.
docs: %q
limits: {requests_per_minute: 0}
sign_in: {issuer: %q, client_id: foyer, redirect_uris: ["http://%s/callback"]}
agents:
  - {did: %q, name: Support, for: {groups: [engineering]}}
rooms:
`, port(origin), origin, s.docs, is.url, freeAddress(), agentID)
	for i := range max(1, s.rooms) {
		fmt.Fprintf(&b, "  - {id: room%d, docs: %q, for: {groups: [engineering]}}\n", i, h.writePages(fmt.Sprint("room", i), min(100, 1+100*s.rooms), usualPage))
	}
	b.WriteString("profiles:\n")
	for i := range max(1, s.profiles) + s.others {
		group, servers := "engineering", 0
		if i == 0 {
			servers = cmp.Or(s.servers, 2)
		} else if i >= max(1, s.profiles) {
			group = fmt.Sprint("team", i)
		}
		fmt.Fprintf(&b, `  - id: p%d
    display_name: Profile %[1]d
    for: {groups: [%s]}
    provider:
      base_url: %[3]s/v1
      wire_api: responses
      auth: {env_var: ACME_API_KEY}
      alternates: [{wire_api: messages, base_url: "%[3]s"}]
    model: {default: large}
    credentials:
      ACME_API_KEY: {env: GATEWAY_KEY}
`, i, group, is.url)
		if servers > 0 {
			b.WriteString("    mcp_servers:\n")
		}
		for j := range servers {
			fmt.Fprintf(&b, "      - {name: s%d, url: \"%s%s\", auth: {env_var: ACME_API_KEY}}\n", j, origin, pathSearch)
		}
	}
	h.write("foyer.yaml", b.String())
	return &site{h.start(address, l.foyer, "serve", "--listen", address), h, origin, is}
}

// profile names the site's first profile.
func (s *site) profile() string { return strings.TrimPrefix(s.origin, "http://") + "/p0" }

func (s *site) profiles() request {
	return request{url: s.origin + pathProfiles, token: s.issuer.token(s.origin + "/asp/v1")}
}

// serveDocs starts foyer with public docs and nothing else.
func (l *lab) serveDocs(docs string) *server {
	h, address := l.newHome("docs"), freeAddress()
	h.write("foyer.yaml", fmt.Sprintf("name: Acme\norigin: http://%s\nsummary: Docs to measure.\ndocs: %q\nlimits: {requests_per_minute: 0}\n", address, docs))
	return h.start(address, l.foyer, "serve")
}

// usualPage is the size of a made-up page, in bytes.
const usualPage = 4000

func pageName(i int) string { return fmt.Sprintf("part%d/page%d", i/100, i) }

// word returns the made-up word of a rank.
func word(rank uint64) string {
	var b []byte
	for n := rank + 80; n > 0; n /= 80 {
		b = append(b, "bcdfghklmnprstvz"[n%16], "aeiou"[n/16%5])
	}
	return string(b)
}

// writePages makes up the same pages every time: words as unevenly common as a
// language's, headings, lists, code, and links, of which one on every page
// leads to the first.
func (h home) writePages(dir string, pages, size int) string {
	random := rand.New(rand.NewPCG(1, uint64(len(dir))))
	ranks := rand.NewZipf(random, 1.2, 3, 200_000)
	words := func(n int) string {
		list := make([]string, n)
		for i := range list {
			list[i] = word(ranks.Uint64())
		}
		return strings.Join(list, " ")
	}
	for i := range pages {
		var b strings.Builder
		fmt.Fprintf(&b, "---\ntitle: %s\n---\n\n%s, [start](../%s.md).\n", words(4), words(20), pageName(0))
		for b.Len() < size {
			fmt.Fprintf(&b, "\n## %s\n\n%s **%s** [%s](../%s.md) %s.\n\n- %s\n- `%s`\n\n```sh\n%s\n```\n",
				words(3), words(60), words(2), words(2), pageName(random.IntN(pages)), words(60), words(8), words(1), words(12))
		}
		h.write(dir+"/"+pageName(i)+".md", b.String())
	}
	return h.file(dir)
}
