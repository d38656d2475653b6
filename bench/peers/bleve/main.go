// Bleve serves MCP search with the Go SDK and bleve: bleve ADDRESS FOLDER
package main

import (
	"context"
	"io/fs"
	"log"
	"net/http"
	"os"
	"runtime/debug"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const batchSize = 500

type page struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

type input struct {
	Query string `json:"query"`
}

type hit struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

type output struct {
	Results []hit `json:"results"`
}

func main() {
	address := os.Args[1]
	index, pages, err := load(os.DirFS(os.Args[2]))
	if err != nil {
		log.Fatal(err)
	}
	go debug.FreeOSMemory() // as foyer does

	server := mcp.NewServer(&mcp.Implementation{Name: "peer", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "search"}, func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, output, error) {
		out := output{Results: []hit{}}
		found, err := index.SearchInContext(ctx, bleve.NewSearchRequest(bleve.NewMatchQuery(in.Query)))
		if err != nil {
			return nil, out, err
		}
		for _, h := range found.Hits {
			out.Results = append(out.Results, hit{h.ID, pages[h.ID].Title, "http://" + address + "/" + h.ID})
		}
		return nil, out, nil
	})
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	log.Fatal(http.ListenAndServe(address, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)))
}

// load indexes in memory, in batches, and keeps no second copy of the text.
func load(folder fs.FS) (bleve.Index, map[string]page, error) {
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer = en.AnalyzerName
	mapping.StoreDynamic, mapping.DocValuesDynamic = false, false
	index, err := bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil)
	if err != nil {
		return nil, nil, err
	}
	pages, batch := map[string]page{}, index.NewBatch()
	err = fs.WalkDir(folder, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			return err
		}
		text := string(data)
		title, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
		pages[name] = page{title, text}
		if err := batch.Index(name, pages[name]); err != nil || batch.Size() < batchSize {
			return err
		}
		defer batch.Reset()
		return index.Batch(batch)
	})
	if err != nil {
		return nil, nil, err
	}
	return index, pages, index.Batch(batch)
}
