//go:build !headless

package pages

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"deskhand/server/control"
	"deskhand/server/testenv"
	"deskhand/tray/internal/link"
)

// edit writes a file by the user's own hand.
func (u *user) edit(name, content string) {
	path := filepath.Join(u.workspace, name)
	must(u.tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(u.tb, os.WriteFile(path, []byte(content), 0o644))
}

func (u *user) git(arguments ...string) string {
	u.tb.Helper()
	cmd := exec.Command(testenv.Need(u.tb, "git"), arguments...)
	cmd.Dir = u.workspace
	output, err := cmd.CombinedOutput()
	if err != nil {
		u.tb.Fatalf("git %v: %v\n%s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (u *user) begin(title string) { u.call("begin_task", map[string]string{"title": title}) }

func (u *user) run(tool, command string) {
	u.tb.Helper()
	if runtime.GOOS == "windows" {
		u.tb.Skip("the command is a POSIX shell's")
	}
	if !u.call(tool, map[string]string{"command": command}) {
		u.tb.Fatalf("%s failed", command)
	}
	u.await("no job runs", func() bool {
		active, err := u.link.ActiveJobs(u.link.Ctx)
		return err == nil && len(active) == 0
	})
}

func (u *user) wantFiles(want map[string]string) {
	u.tb.Helper()
	for name, content := range want {
		if got := u.read(name); got != content {
			u.tb.Errorf("%s holds %q, want %q", name, got, content)
		}
	}
}

func TestWindowOpensOnTasksWhichAreLive(t *testing.T) {
	u := newUser(t).trusting()
	if fresh := New(u.window.app, &link.Link{}, Host{}); fresh.current != tasksPage {
		t.Errorf("a new window is at page %d", fresh.current)
	}
	u.window.open(tasksPage)
	u.sees("No tasks yet")
	u.edit("total.go", "total := 0\n")
	u.begin("Fix the total")
	u.write("total.go", "total := shipping\n")
	u.sees("Fix the total ·  1 file  ·  just now")
	u.sees("+total := shipping")
	u.write("z.txt", "last\n")
	u.sees("2 files")
	u.press("z.txt")
	u.sees("+last")

	u.begin("Write the notes")
	u.write("notes.md", "note\n")
	u.sees("Write the notes")
	u.sees("+last") // what is being read stays
	u.press("Write the notes")
	u.sees("+note")

	onItsWay := u.window.tasks.all
	u.window.close()
	u.window.tasks.set(onItsWay)
	u.begin("Newest")
	u.write("newest.md", "newest\n")
	u.window.Show()
	if strings.Contains(u.reads(), "Rewind") {
		t.Error("an outdated task can be rewound")
	}
	u.sees("+newest")
}

func TestRewindTakesCommitsBackAndCanBeUndone(t *testing.T) {
	u := newUser(t).trusting()
	u.edit("a", "before\n")
	u.git("init", "--quiet", "--initial-branch=main")
	u.git("init", "--quiet", "--bare", "../remote")
	u.git("remote", "add", "origin", "../remote")
	u.git("add", ".")
	u.git("commit", "--message=Begin")
	u.begin("Ship it")
	u.write("a", "after\n")
	u.run("run_shell", "git commit -qam Shipped && git push -q origin main")
	u.window.open(tasksPage)
	u.press("Git  1")
	u.sees("Shipped pushed")
	u.press("1 cannot be taken back")
	u.sees("No rewind takes these back")

	u.press("Rewind…")
	u.sees("This will restore 1 file and 1 Git folder.")
	u.sees("Git in shop")
	u.sees("Move the branch main from")
	u.sees("Already pushed")
	u.wantFiles(map[string]string{"a": "after\n"})
	u.press("Rewind")
	u.sees("Rewound: restored 1 file and 1 Git folder.")
	if log := u.git("log", "--format=%s") + u.git("status", "--porcelain"); log != "Begin" {
		t.Errorf("git says %q", log)
	}
	u.press("Undo the rewind")
	u.sees("The rewind is undone.")
	if log := u.git("log", "--format=%s") + u.git("status", "--porcelain"); log != "Shipped\nBegin" {
		t.Errorf("git says %q", log)
	}

	u.window.open(activityPage)
	u.enter("Search calls", "qam")
	u.sees("1 call")
	u.window.activity.list.list.Select(0)
	u.sees("move the branch main from")
}

func TestABranchThatHasMovedOnIsNamedAndTheRestCanBeTaken(t *testing.T) {
	u := newUser(t).trusting()
	u.edit("a", "before\n")
	u.git("init", "--quiet", "--initial-branch=main")
	u.git("add", ".")
	u.git("commit", "--message=Begin")
	u.run("run_shell", "echo after >a && git commit -qam Theirs && git tag v1")
	u.git("commit", "--allow-empty", "--message=Mine")
	u.window.open(tasksPage)
	u.sees("+after")
	u.press("Rewind…")
	u.sees("the branch main stays")
	u.sees("Delete the tag v1")
	u.press("Rewind")
	u.sees("Left 1 change in place.")
	if got := u.git("log", "--format=%s") + u.git("tag"); got != "Mine\nTheirs\nBegin" {
		t.Errorf("git says %q", got)
	}
}

func TestTimelineRewindsToAnOperation(t *testing.T) {
	u := newUser(t).trusting()
	u.write("a", "first\n")
	u.write("b", "second\n")
	u.write("c", "third\n")
	u.window.open(tasksPage)
	u.press("Timeline  3")
	u.press("Create b")
	u.sees("+second")
	u.press("Rewind to here…")
	u.sees("This will delete 1 file.")
	u.press("Rewind")
	u.sees("undone  ·")
	u.wantFiles(map[string]string{"a": "first\n", "b": "second\n", "c": ""})

	u.press("Create c")
	u.sees("This may bring it back.")
	u.press("Rewind to here…")
	u.sees("This will restore 1 file.")
	u.press("Rewind")
	u.await("the file is back", func() bool { return u.read("c") == "third\n" })
}

func TestPreviewLeavesConflictsAndOffersAJobsFilesUnticked(t *testing.T) {
	u := newUser(t).trusting()
	u.edit("merged", "1\n2\n3\n4\n5\n")
	u.edit("clash", "old\n")
	u.write("merged", "one\n2\n3\n4\n5\n")
	u.write("clash", "theirs\n")
	u.write("kept", "kept")
	u.run("submit_job", "echo built > built; echo also > also")
	u.window.open(tasksPage)
	u.sees("built yours?")
	u.edit("merged", "one\n2\n3\n4\nmine\n")
	u.edit("clash", "mine\n")

	u.press("Rewind…")
	u.sees("This will delete 1 file, restore 1 file.")
	u.sees("leave clash")
	u.sees("Later work conflicts")
	u.sees("leave built")
	u.sees("It changed during a job")
	u.sees("restore merged merged: later edits stay")
	u.press("clash")
	u.press("built")
	u.sees("This will delete 2 files, restore 1 file.")
	u.press("kept")
	u.sees("leave kept")
	u.sees("This will delete 1 file, restore 1 file.")
	u.press("Rewind")
	u.sees("Rewound: deleted 1 file, restored 1 file. Left 3 changes in place.")
	u.wantFiles(map[string]string{
		"merged": "1\n2\n3\n4\nmine\n", "clash": "mine\n", "kept": "kept", "built": "", "also": "also\n",
	})
}

func TestNothingTickedRewindsNothing(t *testing.T) {
	u := newUser(t).trusting()
	u.write("a", "a")
	u.window.ShowUndoLastTask()
	u.sees("This will delete 1 file.")
	u.press("a")
	u.sees("This will change nothing.")
	u.press("Rewind")
	u.press("a")
	u.sees("This will delete 1 file.")
	u.wantFiles(map[string]string{"a": "a"})
}

func TestStalePreviewShowsTheNewPlan(t *testing.T) {
	u := newUser(t).trusting()
	u.write("a", "a")
	u.window.ShowUndoLastTask()
	u.sees("This will delete 1 file.")
	u.write("b", "b")
	u.press("Rewind")
	u.sees("This is the new plan.")
	u.sees("This will delete 2 files.")
	u.wantFiles(map[string]string{"a": "a", "b": "b"})
	u.press("Rewind")
	u.sees("Rewound: deleted 2 files.")
}

func TestUndoTheLastTaskSkipsWhatIsRewound(t *testing.T) {
	u := newUser(t).trusting()
	for _, name := range []string{"first", "second"} {
		u.begin(name)
		u.write(name, name)
	}
	for _, name := range []string{"second", "first"} {
		u.window.ShowUndoLastTask()
		u.sees("Rewind “" + name + "”?")
		u.press("Rewind")
		u.sees("Rewound")
		u.wantFiles(map[string]string{name: ""})
	}
	u.window.ShowUndoLastTask()
	u.sees("There is no task to undo")
}

func TestTasksTextStaysTextAndPathsKeepTheirNames(t *testing.T) {
	u := newUser(t).trusting()
	u.begin("safe\u202Etitle")
	u.write(strings.Repeat("folder/", 20)+"na\u202Eme.txt", "a\x1bb\n")
	u.window.open(tasksPage)
	u.sees(`safe\u{202E}title`)
	u.sees("+a")
	u.sees(`na\u{202E}me.txt`)
	page := u.reads()
	u.press("Rewind…")
	u.sees(`folder` + separator + `na\u{202E}me.txt`)
	if shown := page + u.reads(); strings.ContainsAny(shown, "\u202E\x1b") {
		t.Errorf("the window says %q", shown)
	}
}

func TestLargeTaskDrawsOnlyWhatIsInSight(t *testing.T) {
	u := newUser(t).trusting()
	u.window.frame.Resize(fyne.NewSize(820, 460))
	u.run("run_shell", "for i in $(seq 1000 4999); do echo $i > f$i; done")
	for i := range 1000 {
		u.write(fmt.Sprint("g", 1000+i), "x\n")
	}
	wantFewRows := func() {
		lines, _ := inSight[*lineRow](u)
		records, _ := inSight[*recordRow](u)
		if count := len(lines) + len(records); count > 40 {
			t.Errorf("%d rows are made", count)
		}
	}
	u.window.open(tasksPage)
	u.sees("+1000")
	u.window.tasks.review.files.list.ScrollToBottom()
	u.press("g1999")
	u.sees("+x")
	wantFewRows()
	u.press("Timeline  1,001")
	u.sees("Rewind to here")
	wantFewRows()
	u.press("Rewind…")
	u.sees("This will delete 5000 files.")
	wantFewRows()

	u.press("Cancel")
	u.press("Files  5,000")
	u.begin("Small")
	u.write("only", "x\n")
	u.press("Small")
	u.place("only") // though the list was scrolled far down
}

func TestTimeAgo(t *testing.T) {
	now := time.Now()
	for passed, want := range map[time.Duration]string{
		-time.Hour: "just now", 59 * time.Second: "just now", 4 * time.Minute: "4 min ago", 23 * time.Hour: "23 h ago",
	} {
		if got := timeAgo(now.Add(-passed), now); got != want {
			t.Errorf("%v gives %q, want %q", passed, got, want)
		}
	}
}

func TestAFolderWithAnUntickedFileIsNotNamed(t *testing.T) {
	path := filepath.FromSlash
	offered := offeredPicks([]control.ChangedFile{
		{Path: path("/d"), Folder: true},
		{Path: path("/d/a")},
		{Path: path("/d/e/unsure"), Left: control.LeftUnsure},
		{Path: path("/expired"), Left: control.LeftExpired},
	})
	if got := offered.paths(); len(got) != 1 || got[0] != path("/d/a") || len(offered) != 3 {
		t.Errorf("%v names %q", offered, got)
	}
}
