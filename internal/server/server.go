// Package server turns foyer.yaml into a running server: the public gate and
// the signed-in platform behind one listener, with reloads, limits and metrics.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/ratelimit"
	"github.com/foyer/foyer/internal/version"
	"github.com/foyer/foyer/platform"
)

const (
	// shutdownGrace is how long requests under way get to finish.
	shutdownGrace = 20 * time.Second
	// pollEvery is the least time between two looks at the files.
	pollEvery = time.Second
	// settle is how long changed files must then stay the same, so that one
	// being written is not loaded by halves.
	settle = 250 * time.Millisecond
)

// Options say how a [Server] meets its surroundings. The zero value of each is usable.
type Options struct {
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// LookupEnv finds the secrets named with env. It defaults to [os.LookupEnv].
	LookupEnv func(name string) (string, bool)
	// Tools, if set, are the ids that tools may hold without a warning.
	Tools []string
	// Drain is how long to keep serving, while not ready, before shutting down.
	Drain time.Duration
}

// A Server answers from the last configuration that loaded.
type Server struct {
	path    string
	opts    Options
	log     *slog.Logger
	limiter *ratelimit.Limiter
	metrics *meters

	current atomic.Pointer[snapshot]
	ready   atomic.Bool

	loading sync.Mutex
	watch   watchList // of the last attempt, guarded by loading
}

// Load reads the foyer.yaml at path, without using the network. opts may be
// nil. The error lists every mistake as FILE:LINE:COLUMN.
func Load(path string, opts *Options) (*Server, error) {
	s := &Server{path: path, limiter: ratelimit.New(0, nil), metrics: newMeters()}
	if opts != nil {
		s.opts = *opts
	}
	s.log = cmp.Or(s.opts.Logger, slog.Default())
	if err := s.swap(); err != nil {
		return nil, err
	}
	return s, nil
}

// swap loads the files and, if nothing is wrong, serves from them.
func (s *Server) swap() error {
	s.loading.Lock()
	defer s.loading.Unlock()
	snap, watch, err := s.load(s.current.Load())
	s.watch = watch
	s.metrics.loaded(snap)
	if err != nil {
		return err
	}
	s.limiter.Configure(snap.rate, snap.proxies)
	s.current.Store(snap)
	go settleMemory()
	return nil
}

// Reload reads the files again. If anything is wrong it logs what, and the
// server goes on as it was.
func (s *Server) Reload() {
	start := time.Now()
	if err := s.swap(); err != nil {
		s.log.Error("reload failed; keeping the previous configuration", "error", err.Error())
		return
	}
	s.announce("reloaded", "took", time.Since(start).Round(time.Millisecond).String())
	s.current.Load().platform.Prepare()
}

func (s *Server) announce(message string, attrs ...any) {
	snap := s.current.Load()
	for _, w := range snap.warnings {
		s.log.Warn(w.Error())
	}
	s.log.Info(message, append(attrs, "origin", snap.gate.Origin(), "pages", snap.gate.Pages(), "profiles", snap.profiles)...)
}

// watchFiles reloads when the files change, until ctx ends. It spends at most
// a fiftieth of its time looking.
func (s *Server) watchFiles(ctx context.Context) {
	var seen watchList
	for pause := pollEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		s.loading.Lock()
		loaded := s.watch
		s.loading.Unlock()
		start := time.Now()
		now := loaded.rescan()
		pause = max(pollEvery, 50*time.Since(start))
		switch {
		case maps.Equal(now, loaded):
		case maps.Equal(now, seen):
			s.Reload()
		default:
			pause = max(settle, pause/10)
		}
		seen = now
	}
}

// Origin returns the address that the configuration publishes.
func (s *Server) Origin() string { return s.current.Load().gate.Origin() }

// Warnings lists what did not stop the load but needs attention.
func (s *Server) Warnings() []error { return s.current.Load().warnings }

// Doors lists every address served, the public ones first.
func (s *Server) Doors() []platform.Door {
	snap := s.current.Load()
	var doors []platform.Door
	for _, d := range snap.gate.Doors() {
		doors = append(doors, platform.Door{Method: d.Method, Path: d.Path, Title: d.Title})
	}
	return append(doors, snap.platform.Doors()...)
}

// Access answers what a token with these claims would get.
func (s *Server) Access(claims platform.Claims) platform.Access {
	return s.current.Load().platform.Access(claims)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h, _ := s.current.Load().route(r.URL.Path)
	h.ServeHTTP(w, r)
}

// Serve answers on ln, and reloads when files change, until ctx ends. Then it
// lets requests finish and returns nil. admin, if not nil, gets readiness and
// metrics. Both listeners are closed.
func (s *Server) Serve(ctx context.Context, ln, admin net.Listener) error {
	public := s.httpServer(s)
	failed := make(chan error, 2)
	attrs := []any{"address", ln.Addr().String()}
	if admin != nil {
		public.Handler = http.HandlerFunc(s.serveMeasured)
		private := s.httpServer(s.adminHandler())
		defer private.Close() //nolint:errcheck // nothing is left to lose
		go func() { failed <- private.Serve(admin) }()
		attrs = append(attrs, "admin", admin.Addr().String())
	}
	serve, scheme := public.Serve, "http"
	if s.current.Load().certificate != nil {
		public.TLSConfig = &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.current.Load().certificate, nil },
		}
		serve, scheme = func(ln net.Listener) error { return public.ServeTLS(ln, "", "") }, "https"
	}
	s.ready.Store(true)
	s.announce("listening", append(attrs, "url", scheme+"://"+ln.Addr().String(), "version", version.String())...)
	s.current.Load().platform.Prepare()
	go func() { failed <- serve(ln) }()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.watchFiles(ctx)
	select {
	case err := <-failed:
		return errors.Join(err, public.Close())
	case <-ctx.Done():
	}
	s.ready.Store(false)
	s.log.Info("shutting down")
	public.SetKeepAlivesEnabled(false)
	time.Sleep(s.opts.Drain)
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if public.Shutdown(grace) != nil {
		s.log.Warn("cut off requests that did not finish in time")
	}
	return public.Close()
}

func (s *Server) httpServer(h http.Handler) *http.Server {
	return &http.Server{
		Handler:           h,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       11 * time.Minute, // longer than load balancers keep theirs
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(faultLog{s.log}, "", 0),
	}
}

// A faultLog keeps those of net/http's messages that are about the server. The
// rest are about one visitor, and name their address.
type faultLog struct{ log *slog.Logger }

func (l faultLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if _, rest, ok := strings.Cut(text, " panic serving "); ok {
		_, cause, _ := strings.Cut(rest, ": ")
		l.log.Error("a handler panicked", "error", cause)
	} else if strings.Contains(text, "Accept error") {
		l.log.Error("cannot accept connections", "error", text)
	}
	return len(line), nil
}
