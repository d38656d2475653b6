package check

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/foyer/foyer/internal/fetch"
)

// An internet is a made-up network. Its dialer only notes the address that it
// was given, and always connects to one of the test's own listeners.
type internet struct {
	*network
	mu      sync.Mutex
	dialled []string
	lookups map[string]int
}

func newInternet(t *testing.T, names map[string][]string, h http.HandlerFunc) (*internet, *httptest.Server) {
	s := httptest.NewUnstartedServer(h)
	s.Config.ErrorLog = log.New(io.Discard, "", 0) // spare connections end in mid-handshake
	s.StartTLS()                                   // its certificate is for example.com and *.example.com
	t.Cleanup(s.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(fetch.CAVariable, ca)
	n := &internet{network: loopbackOnly(), lookups: map[string]int{}}
	dial := n.dial
	n.lookup = func(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.lookups[host]++
		for _, a := range names[host] {
			addrs = append(addrs, netip.MustParseAddr(a))
		}
		if addrs == nil {
			err = errors.New("no such host")
		}
		return addrs, err
	}
	n.dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
		n.note(addr)
		if strings.HasPrefix(addr, "[2001:db8:") {
			return nil, errors.New("no route")
		}
		return dial(ctx, network, s.Listener.Addr().String())
	}
	return n, s
}

func (n *internet) note(addr string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.dialled, addr) {
		n.dialled = append(n.dialled, addr)
		slices.Sort(n.dialled)
	}
}

func (n *internet) expectDialled(t *testing.T, want ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.dialled, want) {
		t.Errorf("dialled %v, want %v", n.dialled, want)
	}
}

func linkingTo(target string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/llms.txt":
			fmt.Fprintf(w, "# Shop\n- [a](<%s>)\n- [b](/moved)\n", target)
		case "/moved":
			w.Header().Set("Location", target)
			w.WriteHeader(http.StatusFound)
		case "/page":
		default:
			http.NotFound(w, r)
		}
	}
}

func TestAPublicOriginCannotLeadInward(t *testing.T) {
	names := map[string][]string{
		"example.com": {"203.0.113.7"}, "near.example.com": {"127.0.0.1"}, "lan.example.com": {"10.0.0.8"},
		"mixed.example.com": {"203.0.113.8", "192.168.0.8"}, "mapped.example.com": {"::ffff:10.0.0.8"},
		"nat.example.com": {"64:ff9b::a00:8"}, "link.example.com": {"169.254.7.7"}, "shared.example.com": {"100.64.0.8"},
	}
	targets := []string{
		"http://127.0.0.1:9", "http://localhost:9", "https://[::1]", "https://10.0.0.8", "https://[fe80::1%25eth0]", "https://0.0.0.0",
		"https://2130706433", "https://0x7f.1", "https://１２７.０.０.１", "https://intranet", "https://db.internal.",
	}
	for name := range names {
		if name != "example.com" {
			targets = append(targets, "https://"+name)
		}
	}
	for _, target := range targets {
		t.Run(target, func(t *testing.T) {
			n, _ := newInternet(t, names, linkingTo(target+"/page"))
			r := run(t, "example.com", Options{network: n.network})
			if expect(t, r, Fail, "address.internal"); len(r.Findings) != 2 {
				t.Errorf("want the link and the redirect refused:\n%s", r)
			}
			n.expectDialled(t, "203.0.113.7:443")
			if n.lookups["example.com"] != 1 {
				t.Errorf("the origin was resolved %d times, so its address could change", n.lookups["example.com"])
			}
		})
	}
}

func TestAPrivateOriginMayLeadToItsOwnNetwork(t *testing.T) {
	names := map[string][]string{"example.com": {"2001:db8::7", "203.0.113.7"}, "lan.example.com": {"10.0.0.8"}, "wiki.example.com": {"10.0.0.9"}}
	n, _ := newInternet(t, names, linkingTo("https://wiki.example.com/page"))
	expect(t, run(t, "lan.example.com", Options{network: n.network}), Pass)
	n.expectDialled(t, "10.0.0.8:443", "10.0.0.9:443")

	n, _ = newInternet(t, names, linkingTo("http://127.0.0.1:9/page"))
	expect(t, run(t, "lan.example.com", Options{network: n.network}), Fail, "address.internal")
	n.expectDialled(t, "10.0.0.8:443")

	n, _ = newInternet(t, names, linkingTo("/page"))
	expect(t, run(t, "example.com", Options{network: n.network}), Pass)
	n.expectDialled(t, "203.0.113.7:443", "[2001:db8::7]:443")
}

func TestTheGuardHoldsBehindAProxy(t *testing.T) {
	// As on a company network, outside names do not resolve here.
	n, site := newInternet(t, map[string][]string{"lan.example.com": {"10.0.0.8"}}, linkingTo("https://lan.example.com/page"))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.note(r.Host)
		far, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = far.Close() }()
		near, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	n.dial, n.proxy = loopbackOnly().dial, func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	expect(t, run(t, "example.com", Options{network: n.network}), Fail, "address.internal")
	n.expectDialled(t, "example.com:443")
}

func TestLookCannotBeLedInward(t *testing.T) {
	n, _ := newInternet(t, map[string][]string{"example.com": {"203.0.113.7"}, "lan.example.com": {"10.0.0.8"}}, files(map[string]string{
		"/.well-known/agent-setup": "application/json\n" + `{"v":1,"platform":{"name":"Shop"},"profiles":"https://example.com/p","authorization":"https://lan.example.com/m"}`,
	}))
	o, err := Look(t.Context(), "example.com", &Options{network: n.network})
	if err != nil || !strings.Contains(o.String(), "an internal address") {
		t.Errorf("%v\n%v", err, o)
	}
	n.expectDialled(t, "203.0.113.7:443")
}
