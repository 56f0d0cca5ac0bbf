package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"deskhand/server/control"
	"deskhand/server/testenv"
)

func (c caller) beginTask(title string) (id string) {
	c.t.Helper()
	return dataOf[struct {
		ID string `json:"task_id"`
	}](c.t, c.ok("begin_task", args{"title": title})).ID
}

// put gives a file its content, whether or not it exists.
func (c caller) put(path, content string) (operationID string) {
	c.t.Helper()
	return c.ok("write_file", args{"path": path, "mode": "overwrite", "content": content}).Data.OperationID
}

// printed is all that a command has left.
type printed struct {
	stdout, stderr string
	code           int
}

// wantExit runs a command in the workspace, with no terminal.
func (in *install) wantExit(code int, arguments ...string) printed {
	in.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := in.command(arguments...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = in.workspace, &stdout, &stderr
	err := cmd.Run()
	got := printed{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if got.code != code {
		in.t.Fatalf("deskhand %q: want the exit code %d, got %v\n%s%s", arguments, code, err, got.stdout, got.stderr)
	}
	return got
}

var rewindsID = regexp.MustCompile(`Rewound as (op_\w+)`)

func (p printed) rewindID(t *testing.T) string {
	t.Helper()
	found := rewindsID.FindStringSubmatch(p.stdout)
	if found == nil {
		t.Fatalf("the rewind's id is not in %q", p.stdout)
	}
	return found[1]
}

func TestTaskIsReviewedAndRewoundWhetherOrNotDeskhandRuns(t *testing.T) {
	t.Parallel()
	for _, isRunning := range []bool{true, false} {
		t.Run(fmt.Sprint("running=", isRunning), func(t *testing.T) {
			in := newInstall(t)
			in.wantOutput("There are no tasks", "task")
			in.wantOutput("[]", "task", "list", "-o", "json")
			in.write("a.txt", "old\n")
			in.write("gone.txt", "gone\n")
			before := in.snapshot()
			server, agent := in.serveTrusting(in.newSecret())
			id := agent.beginTask("Fix the total")
			edit := agent.put("a.txt", "new\n")
			agent.put("made/b.txt", "b\n")
			agent.ok("delete_file", args{"path": "gone.txt"})
			after := in.snapshot()
			if !isRunning {
				in.run("quit")
				server.wantExit(t, 0)
			}

			listed := query[[]struct{ ID, Client, Title string }](in, "task", "list")
			if len(listed) != 1 || listed[0].ID != id || listed[0].Client != "agent" ||
				listed[0].Title != "Fix the total" {
				t.Fatalf("the tasks are %+v", listed)
			}
			testenv.WantIn(t, in.wantExit(0, "task").stdout, id, "3 files", "Fix the total")
			testenv.WantIn(t, in.wantExit(0, "task", "show", id).stdout,
				"modified "+in.path("a.txt"), "created "+in.path("made/b.txt"), "deleted "+in.path("gone.txt"), edit)
			testenv.WantIn(t, in.wantExit(0, "task", "diff", id).stdout, "-old\n+new\n", "made/b.txt")
			testenv.WantIn(t, in.wantExit(0, "activity", "show", edit).stdout, id, "-old\n+new\n")
			testenv.WantIn(t, in.wantExit(0, "activity", "show", edit, "-o", "json").stdout,
				`"task_id": "`+id, `"tool": "write_file"`, `-old\n+new\n`)

			dry := in.wantExit(0, "task", "rewind", id, "--dry-run")
			testenv.WantIn(t, dry.stdout, "restore "+in.path("a.txt"), "delete 1 file and 1 folder, restore 2 files")
			in.wantSnapshot(after, "after a dry run")

			done := in.wantExit(0, "task", "rewind", id)
			testenv.WantIn(t, done.stderr, dry.stdout)
			in.wantSnapshot(before, "after the rewind")
			in.wantOutput("rewound", "task", "list")
			in.wantOutput("Nothing was changed", "task", "rewind", id, "-y")
			in.run("undo", done.rewindID(t))
			in.wantSnapshot(after, "after the undo of the rewind")
		})
	}
}

func TestTaskIsRewoundToAnOperationOrAtAPath(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Count")
	first := agent.put("a.txt", "1\n")
	agent.put("a.txt", "2\n")
	agent.put("b.txt", "2\n")
	in.wantOutput(id+"\tCount", "__complete", "task", "rewind", "")
	in.wantOutput(first, "__complete", "task", "rewind", id, "--to", "")

	in.wantFailure(1, "task_nothing", "task", "show", "task_nothing")
	in.wantFailure(1, "has no operation", "task", "rewind", id, "--to", "op_nothing")
	in.wantFailure(1, "nothing that would be taken back", "task", "rewind", id, "--path", in.path("c.txt"))
	in.wantFailure(1, "Usage: deskhand task diff ID", "task", "diff")

	in.wantExit(0, "task", "rewind", id, "--to", first, "--path", "a.txt", "-y")
	in.wantFile("a.txt", "1\n")
	in.wantFile("b.txt", "2\n")
	done := query[control.Rewind](in, "task", "rewind", id, "--to", first, "-y")
	if done.OperationID == "" || len(done.Files) != 1 {
		t.Errorf("the rewind is %+v", done)
	}
	in.wantFile("a.txt", "1\n")
	in.wantFile("b.txt", absent)
}

func TestRewindKeepsLaterWorkAndFailsForAConflict(t *testing.T) {
	t.Parallel()
	const middle = "2\n3\n4\n5\n6\n7\n8\n"
	in := newInstall(t)
	in.write("merged.txt", "1\n"+middle+"9\n")
	in.write("disputed.txt", "old\n")
	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Edit")
	agent.put("merged.txt", "agent\n"+middle+"9\n")
	agent.put("disputed.txt", "agent\n")
	in.write("merged.txt", "agent\n"+middle+"user\n")
	in.write("disputed.txt", "user\n")
	before := in.snapshot()
	left := "leave " + in.path("disputed.txt") + " (later work conflicts"

	testenv.WantIn(t, in.wantExit(0, "task", "rewind", id, "--dry-run").stdout, left, "later edits to other lines stay")
	named := in.wantExit(1, "task", "rewind", id, "--path", "merged.txt", "--path", "disputed.txt")
	testenv.WantIn(t, named.stderr, "will change nothing", "would overwrite later work")
	in.wantSnapshot(before, "after a refused rewind")

	done := in.wantExit(1, "task", "rewind", id, "-y")
	done.rewindID(t)
	testenv.WantIn(t, done.stderr, left, "could not take back "+in.path("disputed.txt"))
	in.wantFile("merged.txt", "1\n"+middle+"user\n")
	in.wantFile("disputed.txt", "user\n")
}

func TestRewindFailsForAnExpiredCopy(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.write("long.txt", "a long text\n")
	server, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Shorten")
	agent.put("long.txt", "short\n")
	agent.put("small.txt", "small\n")
	in.run("quit")
	server.wantExit(t, 0)
	in.expireCopy("a long text\n")

	testenv.WantIn(t, in.wantExit(0, "task", "diff", id).stderr, "leaves out "+in.path("long.txt"))
	done := in.wantExit(1, "task", "rewind", id, "-y")
	testenv.WantIn(t, done.stderr, "leave "+in.path("long.txt")+" (its earlier content is no longer kept)")
	in.wantFile("long.txt", "short\n")
	in.wantFile("small.txt", absent)
}

// expireCopy drops a small before-image, as the store does when it is too old.
func (in *install) expireCopy(content string) {
	db, err := sql.Open("sqlite", filepath.Join(in.home, "deskhand.db"))
	must(in.t, err)
	defer db.Close()
	_, err = db.Exec(`DELETE FROM images WHERE content = ?`, []byte(content))
	must(in.t, err)
}

func TestRewindLeavesWhatChangedDuringAJobUnlessItIsNamed(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Build")
	agent.put("sure.txt", "sure\n")
	agent.finishJob(acting("append=" + in.path("unsure.txt")))
	testenv.WantIn(t, in.wantExit(0, "task", "show", id).stdout, "unsure.txt (perhaps partly your own work")

	done := in.wantExit(0, "task", "rewind", id, "-y")
	testenv.WantIn(t, done.stderr, "leave "+in.path("unsure.txt")+" (it changed during a job")
	in.wantFile("sure.txt", absent)
	if in.read("unsure.txt") == absent {
		t.Fatal("the job's file was taken back")
	}
	in.wantExit(0, "task", "rewind", id, "-y", "--path", "unsure.txt")
	in.wantFile("unsure.txt", absent)
}

func (c caller) finishJob(command args) {
	c.t.Helper()
	c.ok("job_wait", args{"job_id": c.ok("submit_job", command).Data.JobID})
}

func (c caller) runGit(arguments ...string) {
	c.t.Helper()
	c.ok("run_process", args{"executable": "git", "args": arguments})
}

func TestTaskWithCommitsIsShownAndRewound(t *testing.T) {
	t.Parallel()
	if !hasGit() {
		t.Skip("there is no git")
	}
	in := newInstall(t)
	in.write("a.txt", "old\n")
	in.write("mine.txt", "committed\n")
	in.makeRepository()
	remote := t.TempDir()
	in.runGit("init", "--quiet", "--bare", remote)
	in.runGit("remote", "add", "origin", remote)
	in.runGit("branch", "spare")
	in.write("mine.txt", "staged by the user\n")
	in.runGit("add", "mine.txt")
	before := in.snapshot()

	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Release")
	agent.put("a.txt", "new\n")
	agent.ok("git_commit", args{"message": "Renew a", "all": true})
	agent.runGit("branch", "-D", "spare")
	agent.runGit("push", "--quiet", "origin", "main")
	agent.put("a.txt", "stashed\n")
	agent.runGit("stash")

	testenv.WantIn(t, in.wantExit(0, "task", "show", id).stdout, "Renew a (pushed)", "move the branch main",
		"delete the branch spare", "change the stash", "git branch -D spare", "Cannot be taken back:")
	for _, command := range [][]string{{"task", "rewind", id}, {"undo", "--since", "1h"}} {
		testenv.WantIn(t, in.wantExit(0, append(command, "--dry-run")...).stdout,
			"restore Git's state in "+in.workspace, "move the branch main", "make the branch spare", "Already pushed")
	}
	in.wantExit(0, "task", "rewind", id, "-y")
	in.runGit("remote", "remove", "origin") // what was pushed stays
	in.wantSnapshot(before, "after the rewind")
	in.runGit("fsck", "--strict")
}
