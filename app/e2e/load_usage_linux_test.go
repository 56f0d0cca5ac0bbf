package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"time"

	"deskhand/server/control"
)

// usage is what the server holds while no call runs.
type usage struct{ goroutines, handles, heapBytes, residentBytes int }

// allowed is the growth that is no leak: spare workers come and go, caches
// fill, and up to 1,000 jobs and as many workflows are listed.
var allowed = usage{goroutines: 8, handles: 8, heapBytes: 5 << 20, residentBytes: 20 << 20}

func (u usage) String() string {
	return fmt.Sprintf("%d goroutines, %d handles, %.1f MiB of live heap, %.1f MiB resident",
		u.goroutines, u.handles, float64(u.heapBytes)/(1<<20), float64(u.residentBytes)/(1<<20))
}

func (u usage) beyond(earlier usage) (grown []string) {
	for name, excess := range map[string]int{
		"goroutines":      u.goroutines - earlier.goroutines - allowed.goroutines,
		"handles":         u.handles - earlier.handles - allowed.handles,
		"heap":            u.heapBytes - earlier.heapBytes - allowed.heapBytes,
		"resident memory": u.residentBytes - earlier.residentBytes - allowed.residentBytes,
	} {
		if excess > 0 {
			grown = append(grown, name)
		}
	}
	return grown
}

// least leaves out what is only on its way to being freed.
func least(samples []usage) usage {
	u := samples[0]
	for _, s := range samples {
		u = usage{
			min(u.goroutines, s.goroutines), min(u.handles, s.handles), min(u.heapBytes, s.heapBytes),
			min(u.residentBytes, s.residentBytes),
		}
	}
	return u
}

// usage hangs up the clients' idle connections, and waits until the server has no more to let go of.
func (l *load) usage() usage {
	for _, c := range l.clients {
		c.line.CloseIdleConnections()
	}
	for last := l.sample(); ; {
		time.Sleep(50 * time.Millisecond)
		now := l.sample()
		if now.goroutines >= last.goroutines && now.handles >= last.handles {
			return least([]usage{last, now})
		}
		last = now
	}
}

func (l *load) sample() usage {
	t := l.in.t
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, l.status.PanelURL+"/metrics", nil)
	must(t, err)
	request.Header.Set(control.KeyHeader, l.panelKey)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	must(t, err)
	handles, err := os.ReadDir(fmt.Sprint("/proc/", l.status.PID, "/fd"))
	must(t, err)
	metric := func(name string) int {
		found := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(metrics)
		if found == nil {
			t.Fatalf("%s is not among %s", name, metrics)
		}
		value, err := strconv.ParseFloat(string(found[1]), 64)
		must(t, err)
		return int(value)
	}
	return usage{
		metric("go_goroutines"), len(handles), metric("go_gc_heap_live_bytes"),
		metric("process_resident_memory_anon_bytes"),
	}
}
