package mcphttp

import (
	"context"
	"strings"
	"unicode"
)

const (
	// MaxResults is the most that the search tool returns.
	MaxResults = 10
	// MaxQuery is the longest query, in code points.
	MaxQuery = 200
	// MaxID is the longest id that the fetch tool takes, in code points.
	MaxID = 240
)

// A Hit is one result of the search tool.
type Hit struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// A Document is the result of the fetch tool.
type Document struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Text     string   `json:"text"`
	URL      string   `json:"url"`
	Metadata Metadata `json:"metadata"`
}

// Metadata says where a [Document] comes from.
type Metadata struct {
	Source          string `json:"source"`
	Type            string `json:"type"`
	RegistryVersion string `json:"registry_version"`
}

type searchResult struct {
	Results []Hit `json:"results"`
}

const searchOutput = `{"type":"object","additionalProperties":false,"required":["results"],"properties":{
	"results":{"type":"array","maxItems":10,"items":{
		"type":"object","additionalProperties":false,"required":["id","title","url"],"properties":{
			"id":{"type":"string"},"title":{"type":"string"},"url":{"type":"string"}}}}}}`

const fetchOutput = `{"type":"object","additionalProperties":false,"required":["id","title","text","url","metadata"],"properties":{
	"id":{"type":"string"},"title":{"type":"string"},"text":{"type":"string"},"url":{"type":"string"},
	"metadata":{"type":"object","additionalProperties":false,"required":["source","type","registry_version"],"properties":{
		"source":{"type":"string"},"type":{"type":"string"},"registry_version":{"type":"string"}}}}}`

// SearchTools returns the search and fetch tools over a collection that subject
// names, as in "Acme's public documentation". search returns at most
// [MaxResults] hits, best first. Every id that fetch does not find gets the
// same refusal.
func SearchTools(
	subject string,
	search func(ctx context.Context, query string) []Hit,
	fetch func(ctx context.Context, id string) (Document, bool),
) []Tool {
	return []Tool{{
		Name:        "search",
		Title:       "Search",
		Description: "Search " + subject + ". Returns up to ten pages, best first. Pass a result's id to fetch to read it.",
		Params:      []Param{{Name: "query", Description: "Keywords, a name or a question.", MaxLength: MaxQuery}},
		Output:      []byte(searchOutput),
		Call: func(ctx context.Context, args Args) Result {
			query := args.String("query")
			if !strings.ContainsFunc(query, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
				return Errorf("query must contain a letter or a digit")
			}
			hits := search(ctx, query)
			if hits == nil {
				hits = []Hit{}
			}
			return Structured(&searchResult{hits})
		},
	}, {
		Name:        "fetch",
		Title:       "Fetch",
		Description: "Read one whole page of " + subject + " as Markdown, with a URL to cite.",
		Params:      []Param{{Name: "id", Description: "The id of a search result.", MaxLength: MaxID}},
		Output:      []byte(fetchOutput),
		Call: func(ctx context.Context, args Args) Result {
			doc, ok := fetch(ctx, args.String("id"))
			if !ok {
				return Errorf("no page has that id; use search to find one")
			}
			return Structured(&doc)
		},
	}}
}
