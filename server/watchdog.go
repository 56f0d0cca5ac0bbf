package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"deskhand/server/backoff"
	"deskhand/server/control"
	"deskhand/server/internal/state/folder"
)

const (
	heartbeatEvery = 4 * time.Second
	heartbeatWait  = 10 * time.Second
	// One missed beat may only be the computer waking up.
	missedBeats = 3

	// A report counts towards the backoff, and shows in health, for this long.
	reportIsRecent = time.Hour
	maxBackoff     = 5 * time.Minute
	keptReports    = 10

	hangReport  = "hang"
	crashReport = "crash"
)

// Relaunching is closed when the program should start itself anew without
// Close: for a restore, or since the endpoint has stopped answering.
func (s *Server) Relaunching() <-chan struct{} { return s.relaunch }

func (s *Server) wantRelaunch() { s.relaunchOnce.Do(func() { close(s.relaunch) }) }

// guardProcess leaves a report at a crash, and watches the endpoint.
func (s *Server) guardProcess() error {
	dir := folder.LogDir(s.home)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pending := filepath.Join(dir, "crash.txt")
	if info, err := os.Stat(pending); err == nil && info.Size() > 0 {
		if err := os.Rename(pending, reportPath(dir, crashReport, info.ModTime())); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(pending, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(debug.SetCrashOutput(file, debug.CrashOptions{}), file.Close()); err != nil {
		return err
	}
	s.onClose(func() error { return debug.SetCrashOutput(nil, debug.CrashOptions{}) })

	reports := listReports(dir)
	for _, old := range reports[min(len(reports), keptReports):] {
		_ = os.Remove(old.path) // it is tried again at the next start
	}
	reports = slices.DeleteFunc(reports, func(r report) bool { return time.Since(r.time) > reportIsRecent })
	if len(reports) > 0 {
		s.lastReport.Store(&reports[0])
		s.log.Warn("the last run ended badly", "report", reports[0].path)
	}
	s.watch(restartPause(len(reports)))
	return nil
}

// restartPause is the pause before a restart that follows so many recent ones.
func restartPause(recent int) time.Duration {
	if recent == 0 {
		return 0
	}
	return backoff.Doubling{First: 5 * time.Second, Longest: maxBackoff}.Pause(recent - 1)
}

func (s *Server) watch(pause time.Duration) {
	var missed int
	var first time.Time
	s.repeat(heartbeatEvery, heartbeatEvery, func(ctx context.Context) {
		watched := s.watched.Load()
		beat, cancel := context.WithTimeout(ctx, heartbeatWait)
		defer cancel()
		if watched == nil || watched.Heartbeat(beat) == nil || s.watched.Load() != watched || ctx.Err() != nil {
			missed = 0
			s.missedHeartbeat.Store(false)
			return
		}
		if missed++; missed == missedBeats {
			first = time.Now()
			s.saveStacks()
		}
		if missed >= missedBeats && time.Since(first) >= pause {
			s.wantRelaunch()
		}
	})
}

// saveStacks takes no lock, not even the log's: any might be the stuck one.
func (s *Server) saveStacks() {
	path := reportPath(folder.LogDir(s.home), hangReport, time.Now())
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = pprof.Lookup("goroutine").WriteTo(file, 2) // the restart matters more
		_ = file.Close()
	}
	s.missedHeartbeat.Store(true)
	s.publish(control.EventStatus)
}

// pulse passes through the locks that every call needs.
func (s *Server) pulse(ctx context.Context) {
	s.config.Current()
	s.tokens.List()
	s.approvals.Open()
	s.activity.Flush(ctx)
}

type report struct {
	kind, path string
	time       time.Time
}

func reportPath(dir, kind string, at time.Time) string {
	return filepath.Join(dir, kind+at.UTC().Format("-20060102-150405")+".txt")
}

// listReports lists the reports of hangs and crashes, newest first.
func listReports(dir string) []report {
	var reports []report
	entries, _ := os.ReadDir(dir) // none, if it cannot be read
	for _, entry := range entries {
		kind, _, _ := strings.Cut(entry.Name(), "-")
		if info, err := entry.Info(); err == nil && (kind == hangReport || kind == crashReport) {
			reports = append(reports, report{kind, filepath.Join(dir, entry.Name()), info.ModTime()})
		}
	}
	slices.SortFunc(reports, func(a, b report) int { return b.time.Compare(a.time) })
	return reports
}

func (r report) health() control.Health {
	summary := "Deskhand crashed, and has been started again"
	if r.kind == hangReport {
		summary = "Deskhand stopped answering, and restarted itself"
	}
	return control.Health{
		Level: control.Degraded, Summary: summary,
		Detail: fmt.Sprintf("That was at %s. The report is %s.", r.time.Format(time.Kitchen), r.path),
		Action: "Send the report to the developers if it happens again. Restart clears this notice.", Remedy: control.RemedyReadLogs,
	}
}
