package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func TestStateOfEachReleaseIsStillUsable(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob(filepath.Join("testdata", "releases", "*.zip"))
	if len(archives) == 0 {
		t.Fatal("there are no releases")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) { useRelease(t, archive) })
	}
	// This keeps the writer in working order for the next release.
	t.Run("this program", func(t *testing.T) {
		root, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		archive := filepath.Join(t.TempDir(), "next.zip")
		writeRelease(t, root, archive)
		useRelease(t, archive)
	})
}

// upgraded is the program under test, running on a release's state.
type upgraded struct {
	*install
	manifest
	agent caller
}

func useRelease(t *testing.T, archive string) {
	in, m := unpackRelease(t, archive)
	in.launchFresh("serve", "--profile", "full", "--approval-wait", "0s") // a call that asks fails at once
	u := upgraded{install: in, manifest: m, agent: in.connect(m.AgentSecret)}
	in.awaitHealth(control.Healthy, "Running")
	u.useJobs()
	u.useHistory()
	u.useAccess()
	u.useAutomation()
	u.useUpstream()
	if notes := u.agent.ok("memory_read", nil); !strings.Contains(notes.head+notes.output, releaseNote) {
		t.Errorf("the notes are %s %s", notes.head, notes.output)
	}
	in.wantOutput(m.SmallEdit, "activity", "list", "--tool", "write_file")
	in.wantCheck("state", control.Passed, in.home)
	rewindRelease(t, archive)
}

// rewindRelease takes a copy of its own, in which nothing is undone yet.
func rewindRelease(t *testing.T, archive string) {
	in, m := unpackRelease(t, archive)
	in.launchFresh("serve")
	in.awaitState(control.StateRunning)
	taskOf := map[string]string{}
	for _, task := range query[[]control.Task](in, "task", "list") {
		for _, operation := range query[control.TaskReview](in, "task", "show", task.ID).Operations {
			taskOf[operation.ID] = task.ID
		}
	}
	id := taskOf[m.SmallEdit]
	for _, operation := range []string{m.SmallEdit, m.LargeEdit, m.Move, m.Delete, m.Command, m.UnfinishedOperation} {
		if id == "" || taskOf[operation] != id {
			t.Fatalf("%s is not in the task of the others: %v", operation, taskOf)
		}
	}
	in.wantOutput("+"+laterText, "task", "diff", id, "--path", in.path("small"))

	in.run("task", "rewind", id, "-y")
	for _, name := range []string{"small", "moved", "folder/deleted", "by-command", "gone-by-command"} {
		in.wantFile(name, firstText)
	}
	in.wantFile("large", largeText)
	in.wantFile("moved-here", absent)
	in.wantFile("made-by-command", absent)
	in.wantFile("by-job", "changed\n")
}

func (u upgraded) useJobs() {
	u.agent.says("finished", "job_output", args{"job_id": u.EndedJob})
	u.agent.says("working", "job_output", args{"job_id": u.UnfinishedJob})
	status := u.agent.ok("job_status", args{"job_id": u.UnfinishedJob}).Data.Status
	if status != control.JobInterrupted {
		u.t.Errorf("the unfinished job is %s", status)
	}
	// Only its checkpoint can tell what it changed.
	u.wantFile("by-job", "changed\n")
	u.run("undo", u.UnfinishedOperation, "--path", u.path("by-job"), "--path", u.path("gone-by-job"))
	u.wantFile("by-job", firstText)
	u.wantFile("gone-by-job", firstText)
}

func (u upgraded) useHistory() {
	for _, undo := range []struct {
		operation string
		restores  map[string]string
	}{
		{
			u.Command,
			map[string]string{"by-command": firstText, "gone-by-command": firstText, "made-by-command": absent},
		},
		{u.Delete, map[string]string{"folder/deleted": firstText}},
		{u.Move, map[string]string{"moved": firstText, "moved-here": absent}},
		{u.LargeEdit, map[string]string{"large": largeText}},
		{u.SmallEdit, map[string]string{"small": firstText}},
	} {
		for name, content := range undo.restores {
			if u.read(name) == content {
				u.t.Fatalf("%s needs no undo", name)
			}
		}
		u.run("undo", undo.operation)
		for name, content := range undo.restores {
			u.wantFile(name, content)
		}
	}
}

func (u upgraded) useAccess() {
	reader := u.connect(u.ReaderSecret)
	reader.says(firstText, "read_file", args{"path": "by-grant"})
	reader.fails(fault.Denied, "write_file", overwriting("by-grant", laterText))
	u.wantShutOut(u.RevokedSecret)
	u.wantPanelAnswer(http.StatusOK, http.MethodGet, "/api/v1/status", u.PanelKey)

	u.agent.ok("delete_file", args{"path": "by-grant"})
	u.wantFile("by-grant", absent)
	u.agent.says("hello you", "run_process", greeting)
}

func (u upgraded) useAutomation() {
	u.wantFile("by-workflow", laterText)
	u.agent.workflow("workflow_rollback", args{"workflow_id": u.EndedWorkflow})
	u.wantFile("by-workflow", firstText)

	u.wantFile("by-held-workflow", absent)
	u.agent.workflow("workflow_execute", args{"workflow_id": u.HeldWorkflow})
	u.wantFile("by-held-workflow", firstText)

	u.wantPanelAnswer(http.StatusAccepted, http.MethodPost, "/hooks/"+u.Rule, u.HookSecret)
	eventually(u.t, "the rule has copied its file", func() bool {
		copied, _ := os.ReadFile(filepath.Join(u.Root, "copied-by-rule")) // it fails until then
		return string(copied) == firstText
	})
}

func (u upgraded) useUpstream() {
	u.agent.says("API_TOKEN="+upstreamSecret, "up:env", nil)
	u.agent.fails(fault.Denied, "up:echo", nil) // it was never approved
}
