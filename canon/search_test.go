package canon

import (
	"fmt"
	"strings"
	"testing"
)

func found(r Result) string { return r.Page.Slug }

func TestSearchFinds(t *testing.T) {
	x := must(NewIndex(load(t, files{
		"camel.md": "Set maxRetries here.", "snake.md": "Set IDLE_TIMEOUT here.", "ja.md": "東京都の設定ファイル", "ko.md": "설정을 바꿉니다",
		"fr.md": "Le café.", "typo.md": "The configuration.", "this.md": "A keyword.", "link.md": "[see](zebra.md)",
	}).Pages, nil))
	for query, want := range map[string]string{
		"max_retries": "camel", "MAXRETRIES": "camel", "retry": "camel", "idleTimeout": "snake", "ｉｄｌｅ": "snake", "ファイル": "ja", "東京": "ja",
		"설정": "ko", "cafe": "fr", "configurxtion": "typo", "ocnfiguration": "typo", "this": "this", "urn:agenttool:doc/fr": "fr", "zebra": "", "?": "",
	} {
		t.Run(query, func(t *testing.T) { expect(t, x.Search(query, 5), found, strings.Fields(want)...) })
	}
}

func TestRanking(t *testing.T) {
	padding := strings.Repeat("word ", 40)
	x := must(NewIndex(load(t, files{
		"1.md": "rotate " + padding + "keys", "2.md": padding + "\n\n## Soon\nrotate keys", "3.md": "# Rotate keys daily\n" + padding,
	}).Pages, nil))
	results := x.Search("rotating a key", 5)
	expect(t, results, found, "3", "2", "1")
	if text, under := results[1].Snippet(); text != "rotate keys" || under.ID != "soon" {
		t.Errorf("the snippet is %q under %q", text, under.ID)
	}
}

func TestASnippetFromATable(t *testing.T) {
	pages := load(t, files{"a.md": "| Name | Module |\n|-|-|\n| SQLite   | `bun:sqlite` |\n"}).Pages
	expect(t, must(NewIndex(pages, nil)).Search("sqlite", 1), func(r Result) string { s, _ := r.Snippet(); return s }, "SQLite · bun:sqlite")
}

func TestLanguage(t *testing.T) {
	pages := load(t, files{"a.md": "Die Häuser"}).Pages
	expect(t, must(NewIndex(pages, &IndexOptions{Language: "de-AT"})).Search("Haus", 5), found, "a")
	expect(t, must(NewIndex(pages, nil)).Search("Haus", 5), found)
	if _, err := NewIndex(pages, &IndexOptions{Language: "elvish"}); err == nil {
		t.Error("an unknown language was accepted")
	}
}

func TestSeveralIndexesRankAsOne(t *testing.T) {
	tree := New(nil)
	var parts []*Index
	for i := range 200 {
		pages := tree.Add(File{fmt.Sprint(i, ".md"), strings.Repeat("alpha ", 1+i%7) + strings.Repeat("beta gamma ", i%5)})
		parts = append(parts, must(NewIndex(pages, nil)))
	}
	scored := func(r Result) string { return fmt.Sprint(r.Page.Slug, r.Score) }
	var want []string
	for _, r := range must(NewIndex(tree.Pages, nil)).Search("alpha beta", 10) {
		want = append(want, scored(r))
	}
	if len(want) != 10 {
		t.Fatalf("got %d results, want 10", len(want))
	}
	expect(t, Search(parts, "alpha beta", 10), scored, want...)
}
