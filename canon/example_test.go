package canon_test

import (
	"fmt"
	"log"

	"github.com/foyer/foyer/canon"
)

func Example() {
	tree := canon.New(nil) // or canon.Load("docs", nil)
	tree.Add(
		canon.File{Path: "keys.md", Text: "---\ntitle: Keys\n---\nRotate a key every month.\n"},
		canon.File{Path: "guide/index.md", Text: "# Guide\n\nFirst get [access](../keys.md).\n"},
	)
	registry, err := canon.NewRegistry(tree.Pages, nil)
	if err != nil {
		log.Fatal(err)
	}
	index, err := canon.NewIndex(registry.Pages(), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range index.Search("rotate", 10) {
		fmt.Println(r.Page.URN(), "is cited by", registry.Lookup(r.Page.ID).ReferencedBy)
	}
	fmt.Print(tree.Page("guide").HTML(func(l canon.Link) string {
		if l.Page == nil {
			return ""
		}
		return "/docs/" + l.Page.Slug + l.Fragment
	}))
	// Output:
	// urn:agenttool:doc/keys is cited by [agenttool:doc/guide]
	// <h1 id="guide">Guide</h1>
	// <p>First get <a href="/docs/keys">access</a>.</p>
}
