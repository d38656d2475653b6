package canon

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"
)

func TestHTML(t *testing.T) {
	for source, want := range map[string]string{
		"## A `b`\n## A b\n## C {#own}":                 `<h2 id="a-b">A <code>b</code></h2> <h2 id="a-b-1">A b</h2> <h2 id="own">C</h2>`,
		"<script>alert(1)</script>":                     "",
		"<div onclick=x>\nkept &lt;b&gt;\n</div>":       "<p>kept &lt;b&gt;</p>",
		"use <bucket> <b onclick=x>now</b>":             "<p>use &lt;bucket&gt; now</p>",
		"[a](JaVa&#115;cript:x) <javascript:x> [b](#c)": `<p>a javascript:x <a href="#c">b</a></p>`,
		"![a](https://example.com/a.png)":               `<p><a href="https://example.com/a.png">a</a></p>`,
		"```sh <b> Two icon=\"x y\"\n```":               `<p class="code-title">&lt;b&gt; Two</p> <pre><code class="language-sh"></code></pre>`,
		"```js {1} title=\"a b.js\"\n```":               `<p class="code-title">a b.js</p> <pre><code class="language-js"></code></pre>`,
		"```sh [npm]\n```":                              `<p class="code-title">npm</p> <pre><code class="language-sh"></code></pre>`,
		"```js showLineNumbers {1, 2}\n```":             `<pre><code class="language-js"></code></pre>`,
		"[gone](gone.md)":                               "<p>gone</p>",
		"|a|\n|-:|":                                     `<table> <thead> <tr> <th align="right">a</th> </tr> </thead> </table>`,
	} {
		got := New(nil).Add(File{"t.md", source})[0].HTML(func(Link) string { return "" })
		if want = oneLine(`<h1 id="t">t</h1> ` + want); oneLine(got) != want {
			t.Errorf("%q\ngot  %s\nwant %s", source, oneLine(got), want)
		}
	}
}

func TestTangledMarkdownIsShownAsText(t *testing.T) {
	for _, unit := range []string{"[a](", ">", "- ", "*a _b ", "<A b={"} {
		p := load(t, files{"a.mdx": strings.Repeat(unit, 20000)}).Pages[0]
		if !strings.HasPrefix(p.HTML(nil), "<pre>") {
			t.Errorf("%q was parsed", unit)
		}
	}
}

func FuzzPage(f *testing.F) {
	f.Add(sampleMDX)
	f.Add("+++\ntitle = 'a'\n+++\n# [b](<c d>) {#e}\n![f](javascript:g) <img onerror=h> 東京 maxRetries\n\n[i]: j")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		mdx := flattener{folder: &folder{}}
		mdx.flatten("a.mdx", text, text)
		pages := New(nil).Add(File{"a.md", text}, File{"b.md", string(mdx.out)})
		for _, r := range must(NewIndex(pages, nil)).Search(text, 2) {
			if s, _ := r.Snippet(); !utf8.ValidString(s) {
				t.Errorf("the snippet %q is not UTF-8", s)
			}
		}
		for _, p := range pages {
			p.Rewrite(func(Link) string { return "x" })
			for n := range must(html.Parse(strings.NewReader(p.HTML(nil)))).Descendants() {
				if n.Type == html.ElementNode && (n.Data == "script" || n.Data == "style" || n.Data == "iframe") {
					t.Errorf("rendered a %s", n.Data)
				}
				for _, a := range n.Attr {
					if strings.HasPrefix(a.Key, "on") || a.Key == "href" && strings.HasPrefix(strings.ToLower(strings.TrimSpace(a.Val)), "javascript:") {
						t.Errorf("rendered %s=%q", a.Key, a.Val)
					}
				}
			}
		}
	})
}
