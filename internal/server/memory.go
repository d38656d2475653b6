package server

import (
	"os"
	"runtime"
	"runtime/debug"
)

// headroom is how much garbage may gather between collections on a small site.
const headroom = 16 << 20

// settleMemory runs after each load. Indexing leaves as much garbage as it
// keeps, and an idle server would hold it for minutes. And since a snapshot is
// mostly text, which costs the collector nothing to mark, there is no need to
// let the heap double as Go does by default.
func settleMemory() {
	debug.FreeOSMemory()
	if os.Getenv("GOGC") == "" {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		debug.SetGCPercent(gcPercent(stats.HeapAlloc))
	}
}

func gcPercent(live uint64) int { return int(min(max(100*headroom/(live+1), 33), 200)) }
