package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"deskhand/server/control"
)

func TestKilledAtRandomMoments(t *testing.T) { killRepeatedly(t, 30) }

func TestSoakKilledAtRandomMoments(t *testing.T) {
	needSoak(t)
	killRepeatedly(t, 1000)
}

func TestKilledDuringRewinds(t *testing.T) { killRewinds(t, 20) }

func TestSoakKilledDuringRewinds(t *testing.T) {
	needSoak(t)
	killRewinds(t, 500)
}

// workload makes calls of one kind, one after another, until the server dies.
type workload interface {
	next() (tool string, arguments args)
	acknowledge(answer)
	// verify looks at what a kill and a restart have left.
	verify(agent caller, uncertain []control.Uncertain)
}

func killRepeatedly(t *testing.T, kills int) {
	random := rand.New(rand.NewPCG(4, uint64(kills)))
	pause := func(longest time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(longest)))) }
	in := newInstall(t)
	t.Cleanup(func() { _, _ = in.try("jobs", "cancel", "--all") }) // only a failure leaves any
	secret := in.newSecret()
	writes, patches := &writing{in: in}, &patching{in: in}
	commands := &running{in: in, marks: t.TempDir()}
	jobs := &submitting{in: in, marks: t.TempDir()}
	in.write("large.txt", generationText(0))
	for _, name := range patchedFiles {
		in.write(name, "0\n")
	}
	workflows := &chaining{in: in, marks: t.TempDir()}
	workloads := []workload{writes, patches, commands, jobs, workflows}

	server, agent := in.serveTrusting(secret)
	if len(in.offspring()) == 0 {
		t.Fatal("even the server is not seen, so a stray process would not be")
	}
	var settled int
	for range kills {
		var working sync.WaitGroup
		var answered atomic.Int32
		alive, killed := context.WithCancel(t.Context())
		for _, load := range workloads {
			working.Go(func() { drive(alive, agent, load, &answered) })
		}
		// Counting answers puts the kill amid the work, however slow the machine is.
		for wanted := random.Int32N(30); answered.Load() < wanted && !t.Failed(); {
			time.Sleep(time.Millisecond)
		}
		pause(20 * time.Millisecond)
		server.kill()
		killed() // Wine may keep a dead process's connection open
		working.Wait()
		in.awaitNoOffspring("hang")
		if random.IntN(4) == 0 { // and again, while it recovers
			recovering := in.launch("serve")
			pause(80 * time.Millisecond)
			recovering.kill()
		}
		server, agent = in.serveTrusting(secret)
		uncertain := query[[]control.Uncertain](in, "recover", "list")
		for _, load := range workloads {
			load.verify(agent, uncertain)
		}
		for _, operation := range uncertain {
			settled++
			if operation.Tool != "run_process" {
				t.Errorf("only a command may be uncertain: %+v", operation)
			}
			in.run("recover", "done", operation.OperationID)
		}
		workflows.finish(agent)
		entries, err := os.ReadDir(in.workspace)
		must(t, err)
		if len(entries) != 1+len(patchedFiles) {
			t.Errorf("the workspace holds %v", entries)
		}
		if t.Failed() {
			return
		}
	}
	in.run("quit")
	in.awaitNoOffspring("")
	if kept, _ := filepath.Glob(filepath.Join(in.home, "*-wal-*")); len(kept) > 0 {
		t.Errorf("a kill was taken for damage: %v", kept)
	}
	for _, marks := range []string{commands.marks, jobs.marks} {
		files, _ := filepath.Glob(filepath.Join(marks, "*"))
		for _, file := range files {
			if marked(file) > 1 {
				t.Errorf("%s ran more than once", file)
			}
		}
	}
	t.Logf("%d kills during %d writes, %d patches, %d commands (%d left uncertain), %d jobs and %d workflows (%d cut "+
		"short, %d halted as uncertain)",
		kills, writes.generation, patches.generation, commands.sent, settled, jobs.sent, workflows.sent,
		workflows.resumed, workflows.halted)
	if writes.generation == 0 || patches.generation == 0 || workflows.resumed == 0 {
		t.Error("the kills came before any work")
	}
}

func drive(ctx context.Context, agent caller, load workload, answered *atomic.Int32) {
	defer answered.Add(1000) // a server that dies by itself must not stall the test
	for {
		tool, arguments := load.next()
		got, err := agent.tryWithin(ctx, tool, arguments)
		if err != nil {
			return
		}
		if !got.OK {
			agent.t.Errorf("%s failed: %+v", tool, got)
			return
		}
		load.acknowledge(got)
		answered.Add(1)
	}
}

// writing replaces one large file.
type writing struct {
	in         *install
	generation int // the last one known to be written
}

func generationText(generation int) string {
	return strings.Repeat(fmt.Sprint(generation, " "), 20_000)
}

func (w *writing) next() (string, args) {
	return "write_file", args{"path": "large.txt", "mode": "overwrite", "content": generationText(w.generation + 1)}
}

func (w *writing) acknowledge(answer) { w.generation++ }

func (w *writing) verify(caller, []control.Uncertain) {
	if content := w.in.read("large.txt"); content == generationText(w.generation+1) {
		w.generation++
	} else if content != generationText(w.generation) {
		w.in.t.Errorf("after generation %d the file is torn or stale: %d bytes, from %.20q",
			w.generation, len(content), content)
	}
}

// patching moves several files from one generation to the next.
type patching struct {
	in         *install
	generation int
}

var patchedFiles = []string{"a.txt", "b.txt", "c.txt", "d.txt", "e.txt"}

func (p *patching) next() (string, args) {
	var patch strings.Builder
	for _, name := range patchedFiles {
		fmt.Fprintf(&patch, "--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-%d\n+%d\n", name, p.generation, p.generation+1)
	}
	return "apply_patch", args{"root": ".", "patch": patch.String()}
}

func (p *patching) acknowledge(answer) { p.generation++ }

func (p *patching) verify(caller, []control.Uncertain) {
	if p.in.read(patchedFiles[0]) == fmt.Sprintln(p.generation+1) {
		p.generation++
	}
	for _, name := range patchedFiles {
		if content := p.in.read(name); content != fmt.Sprintln(p.generation) {
			p.in.t.Errorf("half a patch, or a lost one: %s holds %q in generation %d", name, content, p.generation)
		}
	}
}

// marked counts the runs of a test program that appends to a file.
func marked(file string) int {
	content, _ := os.ReadFile(file) // no file, no run
	return strings.Count(string(content), "\n")
}

// running runs commands that mark their start and their end. Some leave a child behind.
type running struct {
	in    *install
	marks string
	sent  int
}

func (r *running) mark(which string) string { return filepath.Join(r.marks, fmt.Sprint(which, r.sent)) }

func (r *running) next() (string, args) {
	r.sent++
	steps := []string{"append=" + r.mark("start"), "nap=10", "append=" + r.mark("end")}
	if r.sent%3 == 0 {
		steps = slices.Insert(steps, 1, "daemon", "hang", "join")
	}
	return "run_process", acting(steps...)
}

func (r *running) acknowledge(answer) {
	if marked(r.mark("end")) != 1 {
		r.in.t.Errorf("command %d was acknowledged, but did not run to its end once", r.sent)
	}
}

func (r *running) verify(agent caller, uncertain []control.Uncertain) {
	// A workflow's command may be uncertain too, and must not stand in for this one.
	told := slices.ContainsFunc(uncertain, func(operation control.Uncertain) bool {
		return !agent.isStep(operation.OperationID)
	})
	if marked(r.mark("start")) > marked(r.mark("end")) && !told {
		r.in.t.Errorf("command %d was cut short, and the user is not told", r.sent)
	}
}

// submitting submits jobs under keys, and after a kill repeats the last
// submission, as a client that got no reply would.
type submitting struct {
	in    *install
	marks string
	sent  int
	ids   []string // of the last ones sent
}

func (s *submitting) submission() args {
	arguments := acting("append="+filepath.Join(s.marks, fmt.Sprint(s.sent)), "say=first", "nap=150", "say=last")
	arguments["idempotency_key"] = fmt.Sprint("key", s.sent)
	return arguments
}

func (s *submitting) next() (string, args) {
	s.sent++
	return "submit_job", s.submission()
}

func (s *submitting) acknowledge(got answer) { s.ids = append(s.ids, got.Data.JobID) }

func (s *submitting) verify(agent caller, _ []control.Uncertain) {
	s.acknowledge(agent.ok("submit_job", s.submission()))
	for i, id := range s.ids {
		got := agent.ok("job_wait", args{"job_id": id})
		runs := marked(filepath.Join(s.marks, fmt.Sprint(s.sent-len(s.ids)+1+i)))
		if got.Data.Status != control.JobSucceeded || got.output != "first\nlast\n" || runs != 1 {
			s.in.t.Errorf("a job ran %d times: %+v", runs, got)
		}
	}
	s.ids = nil
}
