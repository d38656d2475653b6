package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foyer/foyer/asp"
	"github.com/foyer/foyer/gate"
	"github.com/foyer/foyer/internal/keyerr"
	"github.com/foyer/foyer/platform"
)

// A snapshot is everything that one load built. It never changes.
type snapshot struct {
	gate        *gate.Gate
	platform    *platform.Platform
	certificate *tls.Certificate // nil without tls
	rate        int
	proxies     []netip.Prefix
	profiles    int
	warnings    []error
}

// route returns the handler for a path, and its name among the doors.
func (s *snapshot) route(path string) (http.Handler, string) {
	if route := s.platform.Route(path); route != "" {
		return s.platform, route
	}
	return s.gate, ""
}

// load builds a snapshot. Even when it fails, it returns what to watch.
func (s *Server) load(previous *snapshot) (*snapshot, watchList, error) {
	l := &loader{places: map[string][]place{}, watch: watchList{}, reported: map[string]bool{}, misspelt: map[string]bool{}}
	if err := l.read(s.path); err != nil {
		return nil, l.watch, err
	}
	cfg := &l.cfg
	l.watchFiles()
	snap := &snapshot{profiles: len(cfg.Platform.Profiles)}
	l.report(snap.setLimits(cfg.Limits))
	l.report(snap.setCertificate(cfg.TLS))
	if previous != nil && (cfg.TLS == nil) != (previous.certificate == nil) {
		l.report(keyerr.At("tls").Errorf("cannot be added or removed by a reload\nrestart the server"))
	}
	warnings := l.checkPrivacy()
	for i, id := range cfg.Platform.Tools {
		if known := s.opts.Tools; known != nil && !slices.Contains(known, id) {
			warnings.Add(keyerr.At("tools").Index(i), "is not a tool that foyer sets up\nthose are %s", strings.Join(known, ", "))
		}
	}

	opts := &platform.Options{
		Language: cfg.Gate.Language, Logger: s.log, LookupEnv: s.opts.LookupEnv, Limiter: s.limiter,
		OnCredential: s.metrics.credential, OnProvider: s.metrics.provider,
	}
	if previous != nil {
		opts.Previous = previous.platform
	}
	if origin, err := asp.ParseOrigin(cfg.Gate.Origin); err == nil && slices.Contains(cfg.Gate.Disable, "/") {
		// The platform's own default is the front page.
		cfg.Platform.Documentation = cmp.Or(cfg.Platform.Documentation, origin+gate.PathDocs)
	}
	var gateErr, platformErr error
	snap.platform, platformErr = platform.New(cfg.Gate.Name, cfg.Gate.Origin, cfg.Platform, opts)
	snap.gate, gateErr = gate.New(cfg.Gate, s.gateOptions(cfg, snap.platform))
	l.report(gateErr)
	l.report(platformErr)
	if err := report(l.mistakes); err != nil {
		return nil, l.watch, err
	}
	for _, source := range snap.gate.Sources() {
		l.watch.add(source)
	}
	for _, e := range keyerr.All(errors.Join(append(warnings, snap.platform.Warnings()...)...)) {
		snap.warnings = append(snap.warnings, l.locate(e))
	}
	snap.warnings = append(snap.warnings, snap.gate.Problems()...)
	return snap, l.watch, nil
}

// gateOptions tells the gate what to point at. p is nil after a mistake.
func (s *Server) gateOptions(cfg *config, p *platform.Platform) *gate.Options {
	opts := &gate.Options{
		Dir: filepath.Dir(s.path), Limiter: s.limiter,
		Connect: cfg.Platform.SignIn != nil, Rooms: len(cfg.Platform.Rooms) > 0,
	}
	if p == nil {
		return opts
	}
	for _, a := range cfg.Platform.Agents {
		opts.Agents = append(opts.Agents, a.DID)
	}
	for _, d := range p.Doors() {
		if strings.HasPrefix(d.Path, "/.well-known/") {
			opts.WellKnown = append(opts.WellKnown, d.Path)
		}
	}
	return opts
}

// watchFiles lists what the load is about to read. Secrets are not among
// them, since they are read at each use.
func (l *loader) watchFiles() {
	g := &l.cfg.Gate
	for _, path := range []string{g.Docs, g.Registry, g.Rights, cmp.Or(g.Kingdom, "kingdom.yaml")} {
		if path != "" {
			l.watch.add(l.main.beside(path))
		}
	}
	paths := slices.Clone(l.cfg.Platform.SigningKeys)
	if files := l.cfg.TLS; files != nil {
		paths = append(paths, files.Cert, files.Key)
	}
	for _, path := range l.cfg.Platform.PrivateDocs() {
		paths = append(paths, path)
	}
	for _, path := range paths {
		l.watch.add(string(path))
	}
}

// checkPrivacy refuses private docs that the public folder would publish. It
// warns of an agent's folder that is a room as well.
func (l *loader) checkPrivacy() (warnings keyerr.List) {
	public := ""
	if docs := l.cfg.Gate.Docs; docs != "" {
		public = platform.Path(l.main.beside(docs)).Resolved()
	}
	rooms := map[string]string{}
	for key, path := range l.cfg.Platform.PrivateDocs() {
		at, own := keyerr.Path(key), path.Resolved()
		if at[0] == "rooms" {
			rooms[own] = at[:2].String()
		} else if room, ok := rooms[own]; ok {
			warnings.Add(at, "is also the folder of %s, so whoever may enter that room can read it", room)
		}
		// Loading a folder does not enter those whose names start with a dot.
		for dir := own; ; dir = filepath.Dir(dir) {
			if dir == public {
				l.report(at.Errorf("is inside docs, which everyone can read\nmove it out of that folder"))
			}
			if dir == filepath.Dir(dir) || strings.HasPrefix(filepath.Base(dir), ".") {
				break
			}
		}
	}
	return warnings
}

func (s *snapshot) setLimits(cfg limits) error {
	var errs keyerr.List
	s.rate = defaultRate
	if cfg.RequestsPerMinute != nil {
		if s.rate = *cfg.RequestsPerMinute; s.rate < 0 {
			errs.Add(keyerr.At("limits", "requests_per_minute"), "must be 0 or more")
		}
	}
	for i, text := range cfg.TrustedProxies {
		prefix, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
			prefix = netip.PrefixFrom(addr, addr.BitLen())
		} else if err != nil {
			errs.Add(keyerr.At("limits", "trusted_proxies").Index(i), "must be an address or a range, such as 10.0.0.0/8")
		}
		s.proxies = append(s.proxies, prefix)
	}
	return errs.Err()
}

func (s *snapshot) setCertificate(files *tlsFiles) error {
	if files == nil {
		return nil
	}
	if files.Cert == "" || files.Key == "" {
		return keyerr.At("tls").Errorf("needs both cert and key")
	}
	cert, err := tls.LoadX509KeyPair(string(files.Cert), string(files.Key))
	if err != nil {
		return keyerr.At("tls").Errorf("%s", strings.TrimPrefix(err.Error(), "tls: "))
	}
	s.certificate = &cert
	return nil
}
