package check

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foyer/foyer/doors"
	"github.com/foyer/foyer/internal/server"
)

// loopbackOnly is a network on which no test can reach another machine.
func loopbackOnly() *network {
	return &network{
		lookup: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
		},
		dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			if !strings.HasPrefix(addr, "127.0.0.1:") {
				return nil, errors.New("the test would have dialled " + addr)
			}
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
		proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
	}
}

// serve starts a server that also holds every request to the package's promise.
func serve(t *testing.T, h http.HandlerFunc) string {
	t.Helper()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead || r.ContentLength != 0 ||
			r.Header.Get("Authorization")+r.Header.Get("Cookie")+r.Referer() != "" {
			t.Errorf("not a plain read: %s %s %v", r.Method, r.URL, r.Header)
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "made-up"})
		h(w, r)
	}))
	t.Cleanup(s.Close)
	return s.URL
}

// files serves bodies by path, each as "TYPE\nBODY", with $O for the origin.
func files(bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mediaType, body, ok := strings.Cut(bodies[r.URL.Path], "\n")
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", mediaType)
		fmt.Fprint(w, strings.ReplaceAll(body, "$O", "http://"+r.Host))
	}
}

// An exchange is a request and the answer that a proxy is about to pass on.
type exchange struct {
	req    *http.Request
	origin string
	status int
	header http.Header
	body   string
}

type tamper func(*exchange)

// proxied serves foyer with a sign-in, and its identity provider under /idp,
// behind a proxy that lets change alter each answer. It keeps ETags true to an
// altered body, so that one change is one fault.
func proxied(t *testing.T, change tamper, lines ...string) string {
	t.Helper()
	var backend http.Handler
	var origin string
	ready := make(chan struct{})
	idp := files(map[string]string{"/idp/.well-known/openid-configuration": `application/json
{"issuer":"$O/idp","authorization_endpoint":"$O/idp/auth","token_endpoint":"$O/idp/token","code_challenge_methods_supported":["S256"]}`})
	origin = serve(t, func(w http.ResponseWriter, r *http.Request) {
		<-ready
		rec, in := httptest.NewRecorder(), r.Clone(r.Context())
		in.Method = http.MethodGet
		in.Header.Del("Accept-Encoding")
		in.Header.Del("If-None-Match")
		if strings.HasPrefix(r.URL.Path, "/idp/") {
			idp(rec, in)
		} else {
			backend.ServeHTTP(rec, in)
		}
		x := &exchange{r, origin, rec.Code, rec.Header().Clone(), rec.Body.String()}
		tag, match := x.header.Get("ETag"), r.Header.Get("If-None-Match")
		change(x)
		if tag != "" && x.header.Get("ETag") == tag {
			x.header.Set("ETag", doors.ETag([]byte(x.body)))
		}
		if tag = x.header.Get("ETag"); x.status == http.StatusOK && r.Header.Get("If-None-Match") != "" && (match == "*" || strings.Contains(match, tag)) {
			x.status = http.StatusNotModified
		}
		maps.Copy(w.Header(), x.header)
		w.Header().Del("Content-Length")
		w.WriteHeader(x.status)
		fmt.Fprint(w, x.body)
	})
	config := filepath.Join(t.TempDir(), "foyer.yaml")
	text := fmt.Sprintf("name: Acme\nsummary: Acme's platform.\norigin: %s\ntools: [codex]\n"+
		"sign_in: {issuer: %[1]s/idp, client_id: foyer, redirect_uris: ['http://127.0.0.1:51789/callback']}\n", origin)
	if err := os.WriteFile(config, []byte(text+strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	backend, err := server.Load(config, &server.Options{Logger: slog.New(slog.DiscardHandler)})
	close(ready)
	if err != nil {
		t.Fatal(err)
	}
	return origin
}

func on(path string, changes ...tamper) tamper {
	return when(func(x *exchange) bool { return x.req.URL.Path == path }, changes...)
}

func when(test func(*exchange) bool, changes ...tamper) tamper {
	return func(x *exchange) {
		if test(x) {
			all(changes...)(x)
		}
	}
}

func all(changes ...tamper) tamper {
	return func(x *exchange) {
		for _, change := range changes {
			change(x)
		}
	}
}

func sent(name, value string) func(*exchange) bool {
	return func(x *exchange) bool { return x.req.Header.Get(name) == value }
}

func drop(name string) tamper { return func(x *exchange) { x.header.Del(name) } }

func set(name, value string) tamper {
	return func(x *exchange) { x.header.Set(name, strings.ReplaceAll(value, "$O", x.origin)) }
}

func answer(status int, mediaType, body string) tamper {
	return func(x *exchange) {
		x.status, x.body = status, strings.ReplaceAll(body, "$O", x.origin)
		x.header.Set("Content-Type", mediaType)
	}
}

func redirect(status int, to string) tamper {
	return all(answer(status, "text/plain", ""), set("Location", to))
}

// replace changes the first match of a regular expression in the body.
func replace(expr, with string) tamper {
	re := regexp.MustCompile(expr)
	return func(x *exchange) {
		if at := re.FindStringIndex(x.body); at != nil {
			x.body = x.body[:at[0]] + strings.ReplaceAll(with, "$O", x.origin) + x.body[at[1]:]
		}
	}
}

func run(t *testing.T, origin string, opts Options) *Report {
	t.Helper()
	if opts.network == nil {
		opts.network = loopbackOnly()
	}
	r, err := Run(t.Context(), origin, &opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// expect fails unless the report has this result and exactly these kinds of finding.
func expect(t *testing.T, r *Report, result Level, ids ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		if got = append(got, f.ID); f.URL == "" || f.Expected == "" || f.Got == "" || f.Fix == "" {
			t.Errorf("a finding is incomplete: %+v", f)
		}
	}
	slices.Sort(got)
	if slices.Sort(ids); r.Result != result || !slices.Equal(slices.Compact(got), ids) {
		t.Errorf("want %s with %v, got %s:\n%s", result, ids, r.Result, r)
	}
}
