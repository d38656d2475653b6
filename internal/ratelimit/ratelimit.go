// Package ratelimit limits requests per caller in bounded memory.
package ratelimit

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxCallers bounds the table. Callers that find it full share one allowance.
	maxCallers = 1 << 16
	// sweepEvery spaces out the walks that drop idle callers.
	sweepEvery = 5 * time.Second
)

// A Limiter lets each caller spend a minute's allowance at once and refills it
// evenly. It remembers a caller only as a keyed hash, and forgets those whose
// allowance has refilled. A nil Limiter allows everything.
type Limiter struct {
	settings atomic.Pointer[settings]
	seed     maphash.Seed
	start    time.Time

	mu       sync.Mutex
	refilled map[uint64]time.Duration // when each caller's allowance is whole again, since start
	overflow time.Duration
	swept    time.Duration
}

type settings struct {
	perMinute int
	proxies   []netip.Prefix
}

// New returns a Limiter with the settings of [Limiter.Configure].
func New(perMinute int, proxies []netip.Prefix) *Limiter {
	l := &Limiter{seed: maphash.MakeSeed(), start: time.Now(), refilled: map[uint64]time.Duration{}}
	l.Configure(perMinute, proxies)
	return l
}

// Configure changes the settings and keeps what callers have spent. A
// perMinute of 0 turns the limit off. X-Forwarded-For is believed only as far
// as it was written by proxies.
func (l *Limiter) Configure(perMinute int, proxies []netip.Prefix) {
	l.settings.Store(&settings{perMinute, slices.Clone(proxies)})
}

// Allow counts r against the address it came from. When the allowance is spent
// it returns false and how long to wait.
func (l *Limiter) Allow(r *http.Request) (wait time.Duration, ok bool) {
	if l == nil {
		return 0, true
	}
	s := l.settings.Load()
	if s.perMinute <= 0 {
		return 0, true
	}
	addr := s.caller(r)
	key := addr.As16()
	if addr.Is6() {
		clear(key[8:]) // one subscriber holds a whole /64
	}
	return l.spend(maphash.Bytes(l.seed, key[:]), s.perMinute)
}

// AllowKey is like [Limiter.Allow] for a caller known by name, such as the
// subject of a verified token.
func (l *Limiter) AllowKey(key string) (wait time.Duration, ok bool) {
	if l == nil {
		return 0, true
	}
	s := l.settings.Load()
	if s.perMinute <= 0 {
		return 0, true
	}
	// The complement keeps names apart from addresses with the same bytes.
	return l.spend(^maphash.String(l.seed, key), s.perMinute)
}

func (l *Limiter) spend(key uint64, perMinute int) (time.Duration, bool) {
	now := time.Since(l.start)
	l.mu.Lock()
	defer l.mu.Unlock()
	if now-l.swept >= sweepEvery {
		l.swept = now
		for k, at := range l.refilled {
			if at <= now {
				delete(l.refilled, k)
			}
		}
	}
	at, known := l.refilled[key]
	shared := !known && len(l.refilled) >= maxCallers
	if shared {
		at = l.overflow
	}
	at = max(at, now) + time.Minute/time.Duration(perMinute)
	if wait := at - now - time.Minute; wait > 0 {
		return wait, false
	}
	if shared {
		l.overflow = at
	} else {
		l.refilled[key] = at
	}
	return 0, true
}

// caller walks X-Forwarded-For from its end, which the nearest proxy wrote,
// and stops at the first address that is not a proxy's.
func (s *settings) caller(r *http.Request) netip.Addr {
	addr := parseAddr(r.RemoteAddr)
	for _, line := range slices.Backward(r.Header["X-Forwarded-For"]) {
		for line != "" && s.trusts(addr) {
			comma := strings.LastIndexByte(line, ',')
			hop := parseAddr(strings.TrimSpace(line[comma+1:]))
			if !hop.IsValid() {
				return addr
			}
			addr, line = hop, line[:max(comma, 0)]
		}
	}
	return addr
}

func (s *settings) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(s.proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// parseAddr accepts an address with or without a port.
func parseAddr(s string) netip.Addr {
	if ap, err := netip.ParseAddrPort(s); err == nil {
		return ap.Addr().Unmap().WithZone("")
	}
	addr, _ := netip.ParseAddr(s)
	return addr.Unmap().WithZone("")
}

// RetryAfter rounds wait up to the whole seconds of a Retry-After header.
func RetryAfter(wait time.Duration) int {
	return int((wait + time.Second - 1) / time.Second)
}
