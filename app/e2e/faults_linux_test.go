package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

var serveOnFreePorts = []string{"serve", "--listen", "127.0.0.1:0", "--panel-listen", "127.0.0.1:0"}

// changes are a call of each kind that acts. Each would leave its mark in the workspace or the notes.
func (in *install) changes() map[string]args {
	appending := args{"path": "marks", "mode": "append", "content": "ran\n"}
	return map[string]args{
		"write_file":  appending,
		"delete_file": {"path": "doomed"},
		"batch":       {"calls": []args{{"name": "write_file", "args": appending}}},
		"run_process": acting("append=" + in.path("marks")),
		"submit_job":  acting("append=" + in.path("marks")),
		"workflow_start": {
			"definition": args{
				"name":  "mark",
				"steps": []args{{"name": "mark", "tool": "write_file", "args": appending}},
			},
		},
		"memory_update": {"section": "marks", "items": []string{"ran"}},
	}
}

func (in *install) awaitHealth(level control.Level, says string) control.Health {
	in.t.Helper()
	var health control.Health
	defer func() {
		if in.t.Failed() {
			in.t.Logf("the health is %+v", health)
		}
	}()
	eventually(in.t, "the health is "+string(level)+" and says "+says, func() bool {
		health = query[control.Status](in, "status").Health
		return health.Level == level && strings.Contains(health.Summary+health.Detail, says)
	})
	return health
}

// wantChangesRefused checks that nothing acts, that all say why, and that reading goes on.
func (in *install) wantChangesRefused(agent caller, why string) {
	t := in.t
	t.Helper()
	in.write("doomed", "kept\n")
	in.write("marks", "")
	for tool, arguments := range in.changes() {
		got, err := agent.try(tool, arguments)
		must(t, err)
		failure := got.wantError(t, fault.Unavailable)
		if !strings.Contains(got.head, why) || failure.Hint == "" && tool != "batch" {
			t.Errorf("%s does not say %q, or not what to do: %s", tool, why, got.head)
		}
	}
	remedy := control.RemedyStateFolder
	if why == damaged {
		remedy = control.RemedyRestore
	}
	if health := in.awaitHealth(control.Unhealthy, why); health.Action == "" || health.Remedy != remedy {
		t.Errorf("no remedy: %+v", health)
	}
	in.wantCheck("state", control.Failed, why)
	if text := agent.ok("read_file", args{"path": "doomed"}).output; text != "kept\n" {
		t.Errorf("a read gave %q", text)
	}
	in.wantFile("marks", "")
}

// wantChangesMade checks that each kind acts, and that none which was refused has acted late.
func (in *install) wantChangesMade(agent caller) {
	in.t.Helper()
	in.awaitHealth(control.Healthy, "Running")
	in.write("doomed", "kept\n")
	for tool, arguments := range in.changes() {
		switch got := agent.ok(tool, arguments); tool {
		case "submit_job":
			agent.ok("job_wait", args{"job_id": got.Data.JobID})
		case "workflow_start":
			agent.workflowAtRest(dataOf[control.Workflow](in.t, got).ID)
		}
	}
	in.wantFile("marks", strings.Repeat("ran\n", 5))
	in.wantFile("doomed", absent)
	must(in.t, os.Remove(in.path("marks")))
}

func (c caller) workflowAtRest(id string) control.Workflow {
	c.t.Helper()
	return c.workflow("workflow_status", args{"workflow_id": id, "wait_sec": 45})
}

// fill leaves no room on a folder's disk, until free is called.
func fill(t *testing.T, dir string) (free func()) {
	t.Helper()
	filler := filepath.Join(dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 2*diskBytes), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk is not full: %v", err)
	}
	return func() { must(t, os.Remove(filler)) }
}

const diskBytes = 8 << 20

// withSmallDisk gives nil once the test has been run in a namespace that lets it have one.
func withSmallDisk(t *testing.T, folder func(*install) string) *install {
	t.Helper()
	if !testenv.OwnMounts(t, "DESKHAND_TEST_BINARY="+binary(t)) {
		return nil
	}
	in := newInstall(t)
	must(t, os.MkdirAll(folder(in), 0o700))
	testenv.SmallDisk(t, folder(in), diskBytes)
	return in
}

func TestFullDiskUnderTheState(t *testing.T) {
	t.Parallel()
	in := withSmallDisk(t, func(in *install) string { return in.home })
	if in == nil {
		return
	}
	const full, config = "the disk is full", `{"approval_wait": "9s"} // mine`
	in.configure(config)
	secret := in.newSecret()
	server, agent := in.serveTrusting(secret)
	in.write("notes.txt", "first\n")
	edit := agent.ok("write_file", args{
		"path":    "notes.txt",
		"mode":    "overwrite",
		"content": "second\n",
	}).Data.OperationID

	t.Log("it fills while a command, a job and a workflow run")
	signals := t.TempDir()
	started := filepath.Join(signals, "started")
	resume := filepath.Join(signals, "resume")
	waiting := acting("append="+started, "await="+resume, "say=done")
	job := args{"job_id": agent.ok("submit_job", waiting).Data.JobID}
	flow := agent.workflow("workflow_start", args{"definition": args{"name": "halted", "steps": []args{
		{"name": "wait", "tool": "run_process", "args": waiting},
		{"name": "write", "tool": "write_file", "args": args{"path": "late.txt", "content": "late\n"}},
	}}})
	ended := make(chan answer)
	go func() {
		got, _ := agent.try("run_process", waiting)
		ended <- got
	}()
	eventually(t, "they all run", func() bool { return marked(started) == 3 })
	free := fill(t, in.home)
	must(t, os.WriteFile(resume, nil, 0o600))
	command := <-ended
	command.wantOK(t)
	if said := agent.ok("job_wait", job).Summary; !strings.Contains(said, "output was lost") {
		t.Errorf("the job ended with: %s", said)
	}
	flow = agent.workflowAtRest(flow.ID)
	if flow.State != control.WorkflowFailed || !strings.Contains(flow.Detail, full) {
		t.Errorf("the workflow is %+v", flow)
	}

	in.wantChangesRefused(agent, full)
	in.wantFailure(1, full, "undo", edit)
	in.wantFailure(1, full, "token", "create", "--name", "late")
	in.wantFailure(4, "could not be saved", "mode", "trust")
	if kept, _ := os.ReadFile(filepath.Join(in.home, "config.json")); string(kept) != config {
		t.Errorf("the config is now %q", kept)
	}

	t.Log("with room again, all that happened meanwhile is recorded")
	free()
	in.wantChangesMade(agent)
	calls := query[[]control.Activity](in, "activity", "list")
	refused := slices.DeleteFunc(calls, func(call control.Activity) bool {
		return call.Status != string(fault.Unavailable)
	})
	if len(refused) < len(in.changes()) {
		t.Errorf("of the refused calls the record has %+v", refused)
	}
	server.kill()

	t.Log("a start on the full disk says so")
	must(t, os.Remove(filepath.Join(in.home, "deskhand.db-shm")))
	free = fill(t, in.home)
	in.wantFailure(1, full, serveOnFreePorts...)
	free()
	server, agent = in.serveTrusting(secret)
	if status := agent.ok("job_status", job).Data.Status; status != control.JobSucceeded {
		t.Errorf("the job is now %s", status)
	}
	if state := agent.workflowAtRest(flow.ID).State; state != flow.State {
		t.Errorf("the workflow is now %s", state)
	}
	in.wantFile("late.txt", absent)
	agent.ok("workflow_execute", args{"workflow_id": flow.ID})
	flow = agent.workflowAtRest(flow.ID)
	if in.read("late.txt") != "late\n" || marked(started) != 3 {
		t.Errorf("it did not go on from where it stood: %+v", flow)
	}
	if strings.Contains(server.said(), command.Data.OperationID) {
		t.Errorf("the command's outcome was lost: %s", server.said())
	}
	in.run("undo", edit)
	in.wantFile("notes.txt", "first\n")
}

func TestFullDiskUnderTheWorkspace(t *testing.T) {
	t.Parallel()
	in := withSmallDisk(t, func(in *install) string { return in.workspace })
	if in == nil {
		return
	}
	_, agent := in.serveTrusting(in.newSecret())
	large := strings.Repeat("line\n", 20_000)
	in.write("a.txt", "old\n")
	in.write("large.txt", large)
	deleted := agent.ok("delete_file", args{"path": "large.txt"}).Data.OperationID
	free := fill(t, in.workspace)
	calls := map[string]args{
		"write_file":     {"path": "deep/new.txt", "content": "new\n"},
		"replace_exact":  {"path": "a.txt", "old": "old", "new": "old and new"},
		"copy_file":      {"source": "a.txt", "destination": "b.txt"},
		"undo_operation": {"operation_id": deleted},
	}
	for tool, arguments := range calls {
		got, err := agent.try(tool, arguments)
		must(t, err)
		entries, _ := os.ReadDir(in.workspace)
		if !strings.Contains(got.wantError(t, fault.Unavailable).Message, "the disk is full") || len(entries) != 2 {
			t.Errorf("%s left %v: %s", tool, entries, got.head)
		}
		in.wantFile("a.txt", "old\n")
	}
	in.awaitHealth(control.Healthy, "Running")
	free()
	for tool, arguments := range calls {
		agent.ok(tool, arguments)
	}
	in.wantFile("large.txt", large)
}

// bindByModes makes the modes of files hold for the program, even if root runs it.
func (in *install) bindByModes() {
	if os.Getuid() == 0 {
		in.program = append([]string{
			testenv.Need(in.t, "setpriv"), "--bounding-set=-dac_override,-dac_read_search,-fowner",
		}, in.program...)
	}
}

func TestReadOnlyDatabase(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.bindByModes()
	secret := in.newSecret()
	setModes := func(pattern string, mode os.FileMode) {
		files, _ := filepath.Glob(filepath.Join(in.home, pattern))
		for _, file := range files {
			must(t, os.Chmod(file, mode))
		}
	}
	const readOnly = "deskhand.db is read-only"
	for pattern, mode := range map[string]os.FileMode{"deskhand.db": 0o600, ".": 0o700} {
		setModes(pattern, mode&^0o200)
		in.wantFailure(1, readOnly, serveOnFreePorts...)
		in.wantCheck("state", control.Failed, readOnly)
		setModes(pattern, mode)
	}
	_, agent := in.serveTrusting(secret)
	setModes("deskhand.db*", 0o400)
	in.wantChangesRefused(agent, readOnly)
	setModes("deskhand.db*", 0o600)
	in.wantChangesMade(agent)
}
