package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv/testprogram"
)

func TestOnlyJobsOutliveAKillAndAQuit(t *testing.T) {
	in := newInstall(t)
	secret := in.newSecret()
	server, agent := in.serveTrusting(secret)
	find := func(name string) func() bool { return testprogram.Find(t, filepath.Join(in.workspace, name)).Alive }
	ending := agent.ok("submit_job",
		acting("say=before", "pid=ending", "await=go", "say=unattended", "exit=3")).Data.JobID
	lasting := agent.ok("submit_job", acting("say=up", "daemon", "pid=lasting", "hang", "join", "hang")).Data.JobID
	in.write("precious", "kept")
	command := acting("append=runs", "remove=precious", "daemon", "pid=daemon", "hang", "join", "pid=command", "hang")
	go func() { _, _ = agent.try("run_process", command) }()
	endingLives := find("ending")
	lastingLives := find("lasting")
	leaderLives := find("command")
	daemonLives := find("daemon")

	server.kill()
	eventually(t, "the command's tree has gone", func() bool { return !leaderLives() && !daemonLives() })
	if !endingLives() || !lastingLives() {
		t.Fatal("a job has died with Deskhand")
	}
	in.write("go", "")
	eventually(t, "the first job has ended", func() bool { return !endingLives() })

	_, agent = in.serveTrusting(secret)
	got := agent.ok("job_wait", args{"job_id": ending})
	if got.Data.ExitCode != 3 || got.output != "before\nunattended\n" {
		t.Errorf("got %+v", got)
	}
	again, err := agent.try("run_process", command)
	must(t, err)
	again.wantError(t, fault.Uncertain)
	in.wantFile("runs", "ran\n")
	in.wantFile("precious", absent)
	in.run("recover", "undo", query[[]control.Uncertain](in, "recover", "list")[0].OperationID)
	in.wantFile("precious", "kept")

	in.run("quit")
	jobs := query[[]control.Job](in, "jobs", "list")
	if len(jobs) != 2 || jobs[0].Status != control.JobRunning || !lastingLives() {
		t.Fatalf("after Quit the jobs are %+v", jobs)
	}
	if got := query[control.JobOutput](in, "jobs", "output", lasting); got.Text != "up\n" {
		t.Errorf("its output is %q", got.Text)
	}
	if got := query[control.Job](in, "jobs", "cancel", lasting); got.Status != control.JobCancelled || lastingLives() {
		t.Errorf("got %+v", got)
	}
	in.awaitNoOffspring("")
}

func TestCommandCannotUseTheControlSocket(t *testing.T) {
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	got, err := agent.try("run_process", args{
		"executable": in.program[0],
		"args":       []string{"mode", "readonly"},
		"env":        args{"DESKHAND_HOME": in.home},
	})
	must(t, err)
	if mode := query[control.Status](in, "status").Mode; got.Data.ExitCode != 5 || mode != control.ModeTrust {
		t.Errorf("the mode is %s, after %+v", mode, got)
	}
}

func needSoak(t *testing.T) {
	if os.Getenv("DESKHAND_SOAK") != "1" {
		t.Skip("`make soak` runs this")
	}
}

// It has to outwait a call's whole time.
func TestSoakSlowCommandBecomesAJob(t *testing.T) {
	needSoak(t)
	in := newInstall(t)
	secret := in.newSecret()
	server, agent := in.serveTrusting(secret)
	slow := agent.ok("run_process", acting("append=runs", "say=before", "await=go", "say=after", "exit=2"))
	if slow.Data.Status != control.JobRunning || slow.output != "before\n" {
		t.Fatalf("got %+v", slow)
	}
	server.kill()
	_, agent = in.serveTrusting(secret)
	in.write("go", "")
	got, err := agent.try("job_wait", args{"job_id": slow.Data.JobID})
	must(t, err)
	got.wantError(t, "command_failed")
	if got.Data.ExitCode != 2 || !strings.HasSuffix(got.output, "after\n") {
		t.Errorf("got %+v", got)
	}
	in.wantFile("runs", "ran\n")
}
