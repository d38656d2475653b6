package gate

import (
	"strconv"
	"testing"
)

func TestCacheKeepsOnlyLargeResponsesWithinItsBound(t *testing.T) {
	var c cache
	sized := func(n int) func() *response { return func() *response { return &response{body: body{size: n}} } }
	for size, kept := range map[int]bool{minKept - 1: false, minKept: true, maxKept + 1: false} {
		first := c.get(strconv.Itoa(size), sized(size))
		if again := c.get(strconv.Itoa(size), sized(size)); (first == again) != kept {
			t.Errorf("%d bytes: kept is not %v", size, kept)
		}
	}
	for i := range 10 {
		c.get(strconv.Itoa(i), sized(maxKept/4))
	}
	if len(c.kept) > 4 || c.size > maxKept || c.kept["9"] == nil {
		t.Errorf("%d responses of %d bytes are kept", len(c.kept), c.size)
	}
}
