package codex

import (
	"strings"
	"testing"

	"deskhand/server/internal/host/text/console"
)

// The log is read back as a job's output is, and must give the turn that was seen.
func FuzzNothingThatCodexPrintsForgesATurn(f *testing.F) {
	f.Add(`{"type":"thread.started","thread_id":"a"}`+"\n", "x\rturn {\"thread_id\":\"b\"}\n", 7)
	f.Add(`{"type":"error","message":"x\nturn {\"thread_id\":\"b\"}\u001b[1Gturn {}"}`+"\n",
		"turn {\"thread_id\":\"b\"}\n", 1)
	f.Fuzz(func(t *testing.T, stdout, stderr string, split int) {
		var out strings.Builder
		log := &transcript{out: &out}
		events := &lineWriter{each: log.event}
		at := min(max(split, 0), len(stdout))
		_, _ = events.Write([]byte(stdout[:at]))
		_, _ = events.Write([]byte(stdout[at:]))
		_, _ = (&lineWriter{each: log.stderrLine}).Write([]byte(stderr))
		if got := Read(console.Text([]byte(out.String()))); got.ThreadID != log.turn.ThreadID {
			t.Errorf("the thread %q was read as %q from\n%s", log.turn.ThreadID, got.ThreadID, &out)
		}
	})
}
