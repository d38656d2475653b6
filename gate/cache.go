package gate

import (
	"sync"

	"golang.org/x/sync/singleflight"
)

const (
	// minKept is the size of body from which building it again costs milliseconds.
	minKept = 128 << 10
	// maxKept bounds the sum of the bodies in a cache.
	maxKept = 64 << 20
)

// A cache keeps large responses that are built on request, such as a very long
// page. The zero value is ready to use.
type cache struct {
	building singleflight.Group

	mu   sync.Mutex
	kept map[string]*response
	size int
}

// get returns the response that key names. Callers must not change it.
func (c *cache) get(key string, build func() *response) *response {
	res, _, _ := c.building.Do(key, func() (any, error) {
		c.mu.Lock()
		res := c.kept[key]
		c.mu.Unlock()
		if res == nil {
			res = build()
			c.keep(key, res)
		}
		return res, nil
	})
	return res.(*response)
}

// keep makes room by dropping responses at random.
func (c *cache) keep(key string, res *response) {
	if res.body.size < minKept || res.body.size > maxKept {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for old, dropped := range c.kept {
		if c.size+res.body.size <= maxKept {
			break
		}
		delete(c.kept, old)
		c.size -= dropped.body.size
	}
	if c.kept == nil {
		c.kept = map[string]*response{}
	}
	c.kept[key] = res
	c.size += res.body.size
}
