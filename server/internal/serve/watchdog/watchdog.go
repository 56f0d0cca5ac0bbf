// Package watchdog leaves a report when the program crashes, and asks for a
// new start when the MCP port stops answering.
package watchdog

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"deskhand/server/backoff"
	"deskhand/server/control"
	"deskhand/server/internal/host/process/periodic"
	"deskhand/server/internal/serve/endpoint"
)

const (
	heartbeatEvery = 4 * time.Second
	heartbeatWait  = 10 * time.Second
	// One missed beat may only be the computer waking up.
	missedBeats = 3
)

var restartPauses = backoff.Doubling{First: 5 * time.Second, Longest: 5 * time.Minute}

// Watchdog does nothing until Guard is called. It is safe for concurrent use.
type Watchdog struct {
	// Dir holds the reports.
	Dir string
	Log *slog.Logger
	// OnHang is told when the port has stopped answering, and Relaunch when it is time to start anew.
	OnHang, Relaunch func()

	watched    atomic.Pointer[endpoint.Port]
	hanging    atomic.Bool
	lastReport atomic.Pointer[report]
}

// Guard turns on crash reports and heartbeats, until release is called. Only
// one server of a program may call it.
func (w *Watchdog) Guard() (release func() error, _ error) {
	if err := catchCrashes(w.Dir); err != nil {
		return nil, err
	}
	var pause time.Duration
	if recent := recentReports(w.Dir); len(recent) > 0 {
		w.lastReport.Store(&recent[0])
		w.Log.Warn("the last run ended badly", "report", recent[0].path)
		pause = restartPauses.Pause(len(recent) - 1)
	}
	stop := periodic.Start(heartbeatEvery, heartbeatEvery, w.heartbeat(pause))
	return func() error {
		stop()
		return debug.SetCrashOutput(nil, debug.CrashOptions{})
	}, nil
}

// Watch sends the heartbeats to a port that has opened.
func (w *Watchdog) Watch(port *endpoint.Port) { w.watched.Store(port) }

// Unwatch stops watching a port that is closing, and clears what health says of it.
func (w *Watchdog) Unwatch() {
	w.watched.Store(nil)
	w.lastReport.Store(nil)
	w.hanging.Store(false)
}

// Hanging reports whether the port has stopped answering.
func (w *Watchdog) Hanging() bool { return w.hanging.Load() }

// RecentFailure describes a hang or a crash that ended an earlier run not long ago.
func (w *Watchdog) RecentFailure() (control.Health, bool) {
	last := w.lastReport.Load()
	if last == nil || time.Since(last.time) >= ReportIsRecent {
		return control.Health{}, false
	}
	return last.health(), true
}

// heartbeat returns the periodic check that asks for a new start once a hang has lasted for pause.
func (w *Watchdog) heartbeat(pause time.Duration) func(context.Context) {
	var missed int
	var hangingSince time.Time
	return func(ctx context.Context) {
		if !w.missesBeat(ctx) {
			missed = 0
			w.hanging.Store(false)
			return
		}
		missed++
		if missed == missedBeats {
			hangingSince = time.Now()
			w.reportHang()
		}
		if missed >= missedBeats && time.Since(hangingSince) >= pause {
			w.Relaunch()
		}
	}
}

// missesBeat does not blame a port that was closed meanwhile.
func (w *Watchdog) missesBeat(ctx context.Context) bool {
	port := w.watched.Load()
	if port == nil {
		return false
	}
	beat, cancel := context.WithTimeout(ctx, heartbeatWait)
	defer cancel()
	err := port.Heartbeat(beat)
	return err != nil && w.watched.Load() == port && ctx.Err() == nil
}

// reportHang does not log: the log's lock might be the stuck one.
func (w *Watchdog) reportHang() {
	path := reportPath(w.Dir, hangReport, time.Now())
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = pprof.Lookup("goroutine").WriteTo(file, 2) // the restart matters more
		_ = file.Close()
	}
	w.hanging.Store(true)
	w.OnHang()
}
