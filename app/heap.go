package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// headroom is how much garbage may pile up. With less, the MCP SDK's garbage
	// starts a collection every few calls.
	headroom = 24 << 20
	// releaseDelay is how long after the last collection the headroom is given back.
	releaseDelay = 2 * time.Second
)

// paceCollector keeps the heap roomy while there is work, and small when there
// is none. It does nothing if the user has set GOGC.
//
// It needs no timer of its own to notice work: it runs after each collection,
// and the runtime collects even an idle program every two minutes.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The collection that gives memory back is no sign of work, so its number is noted.
	var releaseCycle atomic.Uint64
	release := time.AfterFunc(releaseDelay, func() {
		releaseCycle.Store(readMetric(collectionsMetric) + 1)
		debug.FreeOSMemory()
	})
	var afterCollection func(struct{})
	afterCollection = func(struct{}) {
		const smallestHeap = 4 << 20 // the runtime scales this by the percentage too
		live := max(readMetric(liveBytesMetric), smallestHeap)
		percent := max(100, 100*headroom/live)
		debug.SetGCPercent(int(percent))
		if readMetric(collectionsMetric) != releaseCycle.Load() {
			release.Reset(releaseDelay)
		}
		// Nothing refers to this object, so the next collection runs its cleanup.
		runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
	}
	afterCollection(struct{}{})
}

const (
	collectionsMetric = "/gc/cycles/total:gc-cycles"
	liveBytesMetric   = "/gc/heap/live:bytes"
)

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
