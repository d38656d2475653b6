package check

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRobotsRules(t *testing.T) {
	robots := parseRobots([]byte("\ufeffUser-agent: bot\rDisallow: /open\r\nuser-agent: *\nUser-agent: other\nDisallow: / # all\n" +
		"Allow: /open\nAllow: /one$\nDisallow: /open/*.pdf$\nDisallow: /tie\nAllow: /tie\nUser-agent: last\nAllow: /late"))
	for path, want := range map[string]bool{
		"/": false, "/open/a": true, "/one": true, "/one/more": false, "/open/a/b.pdf": false, "/open/b.pdf?x": true, "/tie": true, "/late": false,
	} {
		if robots.allows(path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}

func TestLLMsLinks(t *testing.T) {
	doc := parseLLMs("https://a.example/llms.txt", []byte("# T\n- [a \\[1\\]](/a_(b)#c): see \\[x\\](/no), `[y](/no)` and [b](<c d> \"t\") [top](#top)"))
	if want := []Link{{"a [1]", "https://a.example/a_(b)"}, {"b", "https://a.example/c%20d"}}; !slices.Equal(doc.links, want) {
		t.Errorf("got %v", doc.links)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(`</a>; rel="x y"; title="a,\"b", <b>;rel=z`, "/")
	f.Add("# T\n> s\n- [a](b(c))\n```\n", "/")
	f.Add("User-agent: *\nDisallow: /a\nSitemap: x", "/a")
	f.Add("/a*b*c$", "/abcbc")
	f.Add(`<urlset xmlns="`+sitemapNamespace+`"><url><loc>a</loc></url></urlset>`, "/")
	f.Add(`{"a":[[{}]]}`, "/")
	f.Fuzz(func(t *testing.T, text, path string) {
		const base = "https://a.example/"
		data := []byte(text)
		tangled(data)
		parseRobots(data).allows(path)
		m, _ := parseSitemap(data)
		if len(parseLinks(base, http.Header{"Link": {text}})) > maxHeaderLinks || len(parseLLMs(base, data).links)+len(m.urls) > 2*maxListed {
			t.Error("a limit was passed")
		}
		if !utf8.ValidString(text) || !utf8.ValidString(path) || len(text) > 200 {
			return
		}
		pattern, anchored := strings.CutSuffix(text, "$")
		expr := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
		if anchored {
			expr += "$"
		}
		if got := (robotsRule{pattern: text}).matches(path); got != regexp.MustCompile(expr).MatchString(path) {
			t.Errorf("%q on %q: got %t", text, path, got)
		}
	})
}
