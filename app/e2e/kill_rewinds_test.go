package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
)

// rewinding is a task that is rewound while the server is killed.
type rewinding struct {
	in     *install
	random *rand.Rand
	tasks  int

	taskID string
	// start and end are the workspace before the task and after it.
	start, end snapshot
	// marks are files that its rewind changes, by which the rewind's progress is seen.
	marks      []string
	marksAtEnd []string
}

const editedFiles = 12

func killRewinds(t *testing.T, kills int) {
	in := newInstall(t)
	r := &rewinding{in: in, random: rand.New(rand.NewPCG(17, uint64(kills)))}
	r.fillWorkspace()
	secret := in.newSecret()
	server, agent := in.serveTrusting(secret)
	r.work(agent)

	// A busy machine makes more kills come too late, and so needs more of them.
	var done, halfway, halfwayInGit, finished int
	hasEnough := func() bool { return halfway >= kills/4 && (halfwayInGit > 0 || !hasGit()) }
	for ; done < kills || !hasEnough(); done++ {
		if done == 10*kills {
			t.Fatalf("of %d kills, only %d came amid a rewind, and %d amid Git's part", done, halfway, halfwayInGit)
		}
		wasAcknowledged := r.killDuringRewind(server, agent)
		if r.isHalfway("") {
			halfway++
		}
		if r.isHalfway(".git/") {
			halfwayInGit++
		}
		if r.random.IntN(4) == 0 { // and again, while it recovers
			recovering := in.launch("serve")
			r.pause(80 * time.Millisecond)
			recovering.kill()
		}
		server, agent = in.serveTrusting(secret)
		if r.verify(wasAcknowledged) {
			finished++
			r.work(agent)
		}
	}
	in.run("task", "rewind", r.taskID, "-y")
	r.verify(true)
	t.Logf("%d kills: %d amid a rewind's changes, %d of them amid Git's; %d rewinds had finished",
		done, halfway, halfwayInGit, finished)
}

func (r *rewinding) pause(longest time.Duration) {
	time.Sleep(time.Duration(r.random.Int64N(int64(longest))))
}

func editedName(i int) string { return fmt.Sprintf("src/%02d.txt", i) }

// fillWorkspace leaves the user with a stash and a staged change, which a rewind must bring back.
func (r *rewinding) fillWorkspace() {
	for i := range editedFiles {
		r.in.write(editedName(i), "first\n")
		r.marks = append(r.marks, editedName(i))
	}
	r.in.write("doomed/file.txt", "doomed\n")
	r.in.write("moving/file.txt", "moving\n")
	r.in.write("mine.txt", "committed\n")
	r.marks = append(r.marks, "doomed/file.txt", "moving/file.txt", "made/file.txt")
	if hasGit() {
		r.in.makeRepository()
		r.in.runGit("branch", "spare")
		r.in.write("mine.txt", "stashed\n")
		r.in.runGit("stash")
		r.in.write("mine.txt", "staged\n")
		r.in.runGit("add", "mine.txt")
		r.marks = append(r.marks, ".git/index", ".git/refs/heads/main", ".git/refs/heads/spare", ".git/refs/stash",
			".git/logs/refs/stash", ".git/refs/tags/done")
	}
	r.start = r.in.snapshot()
}

// work does a new task.
func (r *rewinding) work(agent caller) {
	r.tasks++
	r.taskID = agent.beginTask(fmt.Sprint("Task ", r.tasks))
	var patch strings.Builder
	for i := range editedFiles {
		fmt.Fprintf(&patch, "--- a/%s\n+++ b/%[1]s\n@@ -1 +1 @@\n-first\n+%d\n", editedName(i), r.tasks)
	}
	agent.ok("apply_patch", args{"root": ".", "patch": patch.String()})
	agent.ok("delete_file", args{"path": "doomed", "recursive": true})
	agent.ok("move_file", args{"source": "moving", "destination": "moved"})
	agent.put("made/file.txt", "made\n")
	if hasGit() {
		agent.runGit("add", "--all")
		agent.ok("git_commit", args{"message": fmt.Sprint("Commit ", r.tasks)})
		agent.runGit("commit", "--allow-empty", "--message", "Another")
		agent.runGit("tag", "done")
		agent.runGit("branch", "-D", "spare")
		agent.put("mine.txt", "stashed by the agent\n")
		agent.runGit("stash")
	}
	r.end = r.in.snapshot()
}

// look tells a file's versions apart without opening it, which on Windows would be in a rewind's way.
func (r *rewinding) look(mark string) string {
	info, err := os.Lstat(r.in.path(mark))
	if err != nil {
		return absent
	}
	return fmt.Sprint(info.Size(), info.ModTime())
}

// killDuringRewind mostly waits until a random mark has changed. That puts the kill amid the rewind,
// however slow the machine is.
func (r *rewinding) killDuringRewind(server *process, agent caller) (wasAcknowledged bool) {
	r.marksAtEnd = nil
	for _, mark := range r.marks {
		r.marksAtEnd = append(r.marksAtEnd, r.look(mark))
	}
	alive, killed := context.WithCancel(r.in.t.Context())
	acknowledged := make(chan bool, 1)
	go func() {
		got, err := agent.tryWithin(alive, "rewind_task", args{"task_id": r.taskID})
		if err == nil && !got.OK {
			r.in.t.Errorf("the rewind failed: %+v", got)
		}
		acknowledged <- err == nil
	}()
	awaited := r.random.IntN(len(r.marks))
	moment := r.random.IntN(6)
	for moment > 0 && len(acknowledged) == 0 && r.look(r.marks[awaited]) == r.marksAtEnd[awaited] {
		runtime.Gosched()
	}
	if moment < 2 { // while it plans and stages, or towards its end
		r.pause(20 * time.Millisecond)
	}
	server.kill()
	killed() // Wine may keep a dead process's connection open
	return <-acknowledged
}

// isHalfway reports whether some of the marks with a prefix have changed, and some have not.
func (r *rewinding) isHalfway(prefix string) bool {
	var changed, unchanged bool
	for i, mark := range r.marks {
		if strings.HasPrefix(mark, prefix) {
			isSame := r.look(mark) == r.marksAtEnd[i]
			changed = changed || !isSame
			unchanged = unchanged || isSame
		}
	}
	return changed && unchanged
}

// verify looks at what a kill and a restart have left, and reports whether the task is rewound.
func (r *rewinding) verify(wasAcknowledged bool) (isRewound bool) {
	in := r.in
	isRewound = wasAcknowledged || maps.Equal(in.snapshot(), r.start)
	if isRewound {
		in.wantSnapshot(r.start, "after a rewind that was acknowledged")
	} else {
		in.wantSnapshot(r.end, "after a rewind that was cut short")
	}
	if task := query[control.TaskReview](in, "task", "show", r.taskID); task.Rewound != isRewound {
		in.t.Errorf("on the disk rewound is %t, but not in the task's record; its last operation is %+v",
			isRewound, task.Operations[len(task.Operations)-1])
	}
	if uncertain := query[[]control.Uncertain](in, "recover", "list"); len(uncertain) > 0 {
		in.t.Errorf("it was left to the user: %+v", uncertain)
	}
	if hasGit() {
		in.runGit("fsck", "--strict")
	}
	r.wantNothingHidden()
	if in.t.Failed() {
		in.t.FailNow()
	}
	return isRewound
}

// wantNothingHidden also looks into the git folder, which a snapshot does not.
func (r *rewinding) wantNothingHidden() {
	must(r.in.t, filepath.WalkDir(r.in.workspace, func(path string, _ fs.DirEntry, err error) error {
		name := filepath.Base(path)
		isHidden := strings.HasPrefix(name, ".") && name != ".git"
		if isHidden || slices.Contains([]string{".lock", ".tmp"}, filepath.Ext(name)) {
			r.in.t.Errorf("%s is left behind", path)
		}
		return err
	}))
}
