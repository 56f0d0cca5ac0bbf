package job

import (
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/testenv/testprogram"
)

func TestJobThatEndsWhileDeskhandIsAway(t *testing.T) {
	f := newFixture(t)
	record := f.submit(f.request("say=before", "await=go", "say=after", "exit=7"))
	f.restart(func() {
		f.touch("go")
		testprogram.Await(t, "the worker has gone", func() bool { return !record.Family.Worker.Alive() })
	})
	found, _ := f.Get(record.ID)
	if found.Status != control.JobFailed || *found.ExitCode != 7 || found.OutputBytes != 13 {
		t.Errorf("got %+v", found)
	}
	f.wantOutput(record.ID, "before\nafter\n")
}

func TestJobIsOwnedAndCancelledAfterRestarts(t *testing.T) {
	f := newFixture(t)
	id := f.submit(f.request(tree...)).ID
	processes := f.findTree()
	f.restart(func() {})
	f.restart(func() {})
	f.must(processes[0].Kill()) // leaves orphans
	f.reach(id, control.JobFailed)
	for _, orphan := range processes[1:] {
		if !f.Owns(orphan.PID) {
			t.Errorf("%s is not owned", orphan)
		}
	}
	_, err := f.Cancel(f.ctx, id)
	f.must(err)
	f.wantGone(processes...)
}

func TestKilledWorker(t *testing.T) {
	f := newFixture(t)
	record := f.submit(f.request("fork", "pid=child", "hang", "join", "pid=leader", "hang"))
	leader := f.find("leader")
	child := f.find("child")
	f.must(record.Family.Worker.Kill())
	if runtime.GOOS == "windows" { // its Job Object goes with it
		f.reach(record.ID, control.JobInterrupted)
		testprogram.Await(t, "the tree has gone", func() bool { return !leader.Alive() && !child.Alive() })
		return
	}
	f.reach(record.ID, control.JobOrphaned)
	f.restart(func() {})
	f.reach(record.ID, control.JobOrphaned)
	if !f.Owns(child.PID) {
		t.Error("an orphaned job's child is not owned")
	}
	_, err := f.Cancel(f.ctx, record.ID)
	f.must(err)
	f.reach(record.ID, control.JobCancelled)
	f.wantGone(leader, child)
}

func TestJobLostWithTheMachineIsNotStartedAgain(t *testing.T) {
	f := newFixture(t)
	record := f.submit(f.request("say=once", "pid=leader", "hang"))
	leader := f.find("leader")
	f.restart(func() {
		f.must(record.Family.Worker.Kill())
		_ = leader.Kill() // on Windows it has gone with the worker
		testprogram.Await(t, "both have gone", func() bool { return !leader.Alive() && !record.Family.Worker.Alive() })
	})
	f.reach(record.ID, control.JobInterrupted)
}

func TestJobThatNeverReachedItsWorkerIsQueuedAgain(t *testing.T) {
	f := newFixture(t)
	unsent := newEntry(f.request("say=once"))
	unsent.Status = control.JobRunning
	unsent.StartedAt = now()
	unsent.Listed = true
	unsent.Submitted = true
	f.must(f.save(unsent, true))
	f.restart(func() {})
	if record := f.reach(unsent.ID, control.JobSucceeded); record.Waiting != nil {
		t.Error("its environment is still stored")
	}
	f.wantOutput(unsent.ID, "once\n")
}

func TestIdempotencyKey(t *testing.T) {
	f := newFixture(t)
	keyed := func(client, step string) Request {
		request := f.request(step)
		request.Client, request.Key = client, "k"
		return request
	}
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() { _, _ = f.Submit(keyed("a", "say=1")) })
	}
	racing.Wait()
	first := f.List()[0]
	f.restart(func() {})
	if again := f.submit(keyed("a", "say=1")); again.ID != first.ID || len(f.List()) != 1 {
		t.Errorf("one key made %d jobs", len(f.List()))
	}
	if _, err := f.Submit(keyed("a", "say=2")); fault.CodeOf(err) != fault.Conflict {
		t.Errorf("another command: err = %v", err)
	}
	if other := f.submit(keyed("b", "say=1")); other.ID == first.ID {
		t.Error("a key reached another client's job")
	}
}

func (f *fixture) limit(change func(*limits)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.limits)
}

func TestQueue(t *testing.T) {
	f := newFixture(t)
	f.limit(func(l *limits) { l.slots, l.slotTime, l.queued = 1, time.Hour, 3 })
	first := f.submit(f.request("await=go"))
	second := f.submit(f.request("hang"))
	dropped := f.submit(f.request("say=no"))
	last := f.submit(f.request("say=last"))
	if first.Status != control.JobRunning || second.Status != control.JobQueued {
		t.Fatalf("statuses: %s, %s", first.Status, second.Status)
	}
	if _, err := f.Submit(f.request("say=full")); fault.CodeOf(err) != fault.Busy {
		t.Errorf("a full queue: err = %v", err)
	}
	f.wantOutput(f.run(f.request("say=past")).ID, "past\n")
	_, err := f.Cancel(f.ctx, dropped.ID)
	f.must(err)
	f.touch("go")
	f.reach(second.ID, control.JobRunning)
	if waiting, _ := f.Get(last.ID); waiting.Status != control.JobQueued {
		t.Errorf("the last job is %s", waiting.Status)
	}
	testprogram.Await(t, "the second has a process", func() bool { r, _ := f.Get(second.ID); return r.PID != 0 })
	f.restart(func() { // each opening has the usual limits
		f.open(f.db)
		if waiting, _ := f.Get(last.ID); waiting.Status != control.JobQueued {
			t.Errorf("a mere look at the state left the job %s", waiting.Status)
		}
		f.Close()
	})
	f.reach(last.ID, control.JobSucceeded)
	f.reach(dropped.ID, control.JobCancelled)
	f.wantOutput(dropped.ID, "")
}

func TestServerGivesUpItsSlot(t *testing.T) {
	f := newFixture(t)
	f.limit(func(l *limits) { l.slots, l.slotTime = 1, 300*time.Millisecond })
	server := f.submit(f.request("hang"))
	next := f.reach(f.submit(f.request("say=through")).ID, control.JobSucceeded)
	if waited := next.StartedAt.Sub(server.StartedAt); waited < 299*time.Millisecond {
		t.Errorf("it got the slot after only %s", waited)
	}
	f.reach(server.ID, control.JobRunning)
}

func TestRetention(t *testing.T) {
	f := newFixture(t)
	running := f.submit(f.request("hang"))
	old := f.run(f.request("say=old"))
	large := f.run(f.request("flood=1"))
	recent := f.run(f.request("say=recent"))
	kept := func(want ...bool) {
		t.Helper()
		f.prune()
		f.restart(func() {})
		for i, record := range []Record{running, old, large, recent} {
			_, err := f.Get(record.ID)
			if _, statErr := os.Stat(f.folder(record.ID)); (err == nil) != want[i] || (statErr == nil) != want[i] {
				t.Errorf("%s: %v, %v; want kept = %t", record.Command, err, statErr, want[i])
			}
		}
	}
	kept(true, true, true, true)
	f.limit(func(l *limits) { l.output = 1000 })
	kept(true, true, false, true)
	f.limit(func(l *limits) { l.commands = 1 })
	kept(true, false, false, true)
	f.limit(func(l *limits) { l.age = 0 })
	kept(true, false, false, false)
}

func TestAfterCrash(t *testing.T) {
	f := newFixture(t)
	began := time.Now()
	ended := f.run(f.request("exit=1"))
	job := f.submit(f.request("hang"))
	cut := f.request("pid=leader", "hang")
	go func(s *Service) { _, _ = s.Run(f.ctx, cut, true) }(f.Service)
	f.find("leader")

	// A crash between storing a command and handing it to its worker.
	unsent := newEntry(f.request("say=never"))
	unsent.Status = control.JobRunning
	f.must(f.save(unsent, true))
	// The same record from before the last boot, when the worker's file may have been lost.
	ancient := newEntry(f.request("say=perhaps"))
	ancient.Status = control.JobRunning
	ancient.CreatedAt = time.Unix(1, 0)
	f.must(f.save(ancient, true))
	f.Close()
	f.open(f.db)

	for operation, want := range map[string]opstate.State{
		ended.OperationID: opstate.Done, job.OperationID: opstate.Done, cut.OperationID: opstate.Uncertain,
		unsent.OperationID: opstate.NotDone, "op_unknown": opstate.NotDone,
	} {
		if got, evidence := f.AfterCrash(operation, began); got != want || evidence == "" {
			t.Errorf("%s: %s, want %s", evidence, got, want)
		}
	}
	if got, evidence := f.AfterCrash(ancient.OperationID, time.Time{}); got != opstate.Uncertain {
		t.Errorf("after a reboot: %s (%s)", got, evidence)
	}
	if got, evidence := f.AfterCrash(ended.OperationID, time.Now().Add(time.Second)); got != opstate.NotDone {
		t.Errorf("a later step of a batch: %s (%s)", got, evidence)
	}
}
