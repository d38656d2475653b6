package platform

import (
	"sync"
	"time"
)

// A cache remembers values until they expire, in bounded memory. When its
// newer half fills, the older half is dropped.
type cache[K comparable, V any] struct {
	half int

	mu           sync.RWMutex
	newer, older map[K]cached[V]
}

type cached[V any] struct {
	value V
	until time.Time
}

func newCache[K comparable, V any](size int) *cache[K, V] {
	return &cache[K, V]{half: size / 2, newer: map[K]cached[V]{}}
}

func (c *cache[K, V]) get(key K, now time.Time) (value V, ok bool) {
	c.mu.RLock()
	e, ok := c.newer[key]
	if !ok {
		e, ok = c.older[key]
	}
	c.mu.RUnlock()
	if !ok || !now.Before(e.until) {
		return value, false
	}
	return e.value, true
}

func (c *cache[K, V]) put(key K, value V, until time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.newer) >= c.half {
		c.older, c.newer = c.newer, map[K]cached[V]{}
	}
	c.newer[key] = cached[V]{value, until}
}
