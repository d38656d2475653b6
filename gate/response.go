package gate

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/foyer/foyer/doors"
)

const (
	readMethods = "GET,HEAD,OPTIONS"
	// minGzip is the size below which compressing gains nothing.
	minGzip = 1024
)

// A body is the bytes of a response, held or written afresh each time.
type body struct {
	data   []byte
	stream func(io.Writer) // in place of data
	size   int
	etag   string
}

func fixed(data []byte) body { return body{data: data, size: len(data), etag: doors.ETag(data)} }

// streamed is for a body as large as the docs, of which only the compressed
// form is worth keeping. write must give the same bytes every time.
func streamed(write func(io.Writer)) body {
	b := body{stream: func(w io.Writer) {
		buffered := bufio.NewWriterSize(w, 64<<10)
		write(buffered)
		_ = buffered.Flush() // only the client's going away can fail it
	}}
	sum := sha256.New()
	b.stream(writerFunc(func(p []byte) (int, error) {
		b.size += len(p)
		return sum.Write(p)
	}))
	b.etag = fmt.Sprintf(`"sha256-%x"`, sum.Sum(nil))
	return b
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// jsonBody encodes one of this package's own types, none of which can fail to.
func jsonBody(v any) body {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return fixed(bytes.TrimSuffix(b.Bytes(), []byte("\n")))
}

func (b body) writeTo(w io.Writer) {
	if b.stream != nil {
		b.stream(w)
	} else {
		_, _ = w.Write(b.data)
	}
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func (b body) compress() []byte {
	var out bytes.Buffer
	zw := compressors.Get().(*gzip.Writer)
	zw.Reset(&out)
	b.writeTo(zw)
	_ = zw.Close() // a bytes.Buffer does not fail
	zw.Reset(nil)
	compressors.Put(zw)
	return out.Bytes()
}

// A response is a body with its status and headers, ready to send many times.
type response struct {
	status  int
	body    body
	header  []field // also sent with a 304
	content []field
	length  []string
	gzipped func() []byte // nil for a body that is never compressed
	tagged  bool
}

// A field is a header whose key is canonical and whose values are shared by
// requests. They have no spare capacity, so adding to them makes a copy.
type field struct {
	key    string
	values []string
}

// newResponse returns a 200 with the headers that every door sends. An empty
// cache sends no Cache-Control.
func (g *Gate) newResponse(mediaType, cache string, b body, vary ...string) *response {
	res := &response{status: http.StatusOK, body: b, length: []string{strconv.Itoa(b.size)}, tagged: cache != cacheNever}
	res.content = []field{{"Content-Type", []string{contentType(mediaType)}}}
	res.set("Access-Control-Allow-Origin", "*")
	res.set("Access-Control-Expose-Headers", "ETag,Link,Retry-After")
	res.set("X-Content-Type-Options", "nosniff")
	res.set("Link", g.link)
	if cache != "" {
		res.set("Cache-Control", cache)
	}
	if res.tagged {
		res.set("Etag", b.etag)
	}
	if b.size >= minGzip && !strings.HasPrefix(mediaType, "image/") {
		res.gzipped = sync.OnceValue(b.compress)
		vary = append(slices.Clip(vary), "Accept-Encoding")
	}
	if len(vary) > 0 {
		res.set("Vary", vary...)
	}
	if mediaType == doors.TypeHTML {
		res.set("Content-Security-Policy", policy())
		res.set("Referrer-Policy", "no-referrer")
	}
	return res
}

// respond is newResponse with what rt declares.
func (g *Gate) respond(rt *route, mediaType string, b body) *response {
	switch {
	case rt.is(playful):
		return g.newResponse(mediaType, rt.cache, b, "Accept, X-Play")
	case rt.is(jsonOnly):
		return g.newResponse(mediaType, rt.cache, b, "Accept")
	}
	return g.newResponse(mediaType, rt.cache, b)
}

func contentType(mediaType string) string {
	switch {
	case mediaType == doors.TypeCatalog:
		return mediaType + `; profile="` + doors.CatalogProfile + `"`
	case mediaType == doors.TypeServerCard, mediaType == doors.TypeAICatalog, strings.HasPrefix(mediaType, "image/"):
		return mediaType
	}
	return mediaType + "; charset=utf-8"
}

func (res *response) set(key string, values ...string) {
	res.header = slices.DeleteFunc(res.header, func(f field) bool { return f.key == key })
	res.header = append(res.header, field{key, slices.Clip(values)})
}

func (res *response) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	for _, f := range res.header {
		h[f.key] = f.values
	}
	if res.tagged && matchesETag(r.Header["If-None-Match"], res.body.etag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	for _, f := range res.content {
		h[f.key] = f.values
	}
	b := res.body
	h["Content-Length"] = res.length
	if res.gzipped != nil && doors.Quality(r.Header["Accept-Encoding"], "gzip") > 0 {
		// The tag stays that of the decoded body, which is what the doors' format defines.
		b = body{data: res.gzipped()}
		h.Set("Content-Encoding", "gzip")
		h.Set("Content-Length", strconv.Itoa(len(b.data)))
	}
	w.WriteHeader(res.status)
	if r.Method != http.MethodHead {
		b.writeTo(w)
	}
}

// matchesETag compares weakly, as If-None-Match asks.
func matchesETag(header []string, etag string) bool {
	for _, line := range header {
		for tag := range strings.SplitSeq(line, ",") {
			if tag = strings.TrimSpace(tag); tag == "*" || strings.TrimPrefix(tag, "W/") == etag {
				return true
			}
		}
	}
	return false
}

// lazy builds a response when it is first asked for.
func lazy(build func() *response) http.Handler {
	build = sync.OnceValue(build)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { build().ServeHTTP(w, r) })
}

// choose returns a handler that uses yes for the requests that pass test.
func choose(test func(*http.Request) bool, yes, no http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if test(r) {
			yes.ServeHTTP(w, r)
		} else {
			no.ServeHTTP(w, r)
		}
	})
}

func prefersHTML(r *http.Request) bool {
	accept := r.Header["Accept"]
	return doors.Quality(accept, doors.TypeHTML) > doors.Quality(accept, doors.TypeJSON)
}

// prefersMarkdown gives a tie to Markdown when the client names it.
func prefersMarkdown(r *http.Request) bool {
	accept := r.Header["Accept"]
	markdown, html := doors.Quality(accept, doors.TypeMarkdown), doors.Quality(accept, doors.TypeHTML)
	return markdown > html || markdown == html && markdown > 0 && strings.Contains(strings.Join(accept, ","), doors.TypeMarkdown)
}

func (g *Gate) onlyJSON(path string, next http.Handler) http.Handler {
	return choose(func(r *http.Request) bool {
		return r.Header.Get("Accept") == "" || doors.Quality(r.Header["Accept"], doors.TypeJSON) > 0
	}, next, g.problem(notAcceptable, path))
}

// playfully serves the document that doc builds, with or without the jest.
func (g *Gate) playfully(rt *route, doc func(jest string) any) (http.Handler, error) {
	on, err := doors.Encode(doc(g.cfg.Words.Jest))
	if err != nil {
		return nil, err
	}
	off, err := doors.Encode(doc(""))
	return choose(func(r *http.Request) bool { return doors.Playful(r.Header.Get("X-Play")) },
		g.respond(rt, rt.MediaType, fixed(on)), g.respond(rt, rt.MediaType, fixed(off))), err
}

func preflight(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Allow", readMethods)
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Access-Control-Allow-Methods", readMethods)
	h.Set("Access-Control-Allow-Headers", "If-None-Match,X-Play")
	h.Set("Access-Control-Max-Age", "86400")
	w.WriteHeader(http.StatusNoContent)
}

// redirect sends the client to an escaped path on the same host, with its query.
func redirect(w http.ResponseWriter, r *http.Request, path string, status int) {
	if r.URL.RawQuery != "" {
		path += "?" + r.URL.RawQuery
	}
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Location", path)
	w.WriteHeader(status)
}
