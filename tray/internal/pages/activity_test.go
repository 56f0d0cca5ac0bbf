//go:build !headless

package pages

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"deskhand/tray/internal/link"
)

// remember adds calls "Read file-1" and so on to the record.
func (u *user) remember(count int) {
	db, err := sql.Open("sqlite", filepath.Join(u.home, "state", "deskhand.db")+"?_pragma=busy_timeout(60000)")
	must(u.tb, err)
	defer db.Close()
	must(u.tb, link.ErrorOf(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO activity (time, request_id, client, tool, summary, targets, command, decision, decided_by, duration_ms, status, operation_id)
		SELECT unixepoch() * 1000, 'req_' || i, 'agent', 'read_file', 'Read file-' || i || '.', '[]', '', 'allow', 'mode', i % 50, iif(i % 7, 'ok', 'not_found'), '' FROM n`, count)))
}

func TestActivityReachesAnyOf100000Calls(t *testing.T) {
	u := newUser(t).trusting()
	must(t, os.WriteFile(filepath.Join(u.workspace, "oldest"), []byte("before\n"), 0o644))
	u.write("oldest", "after\n")
	u.window.open(activityPage)
	u.sees("1 call")
	u.remember(100_000)
	u.write("newest", "")
	u.sees("100,002 calls")
	a := u.window.activity

	a.list.list.ScrollToOffset(50_001 * a.list.rowHeight)
	u.sees("file-50000.")
	was := u.place("Read file-49995.")
	u.write("newer", "")
	u.sees("100,003 calls")
	if now := u.place("Read file-49995."); max(now.Y-was.Y, was.Y-now.Y) > 1 {
		t.Errorf("a new call moved the row being read from %v to %v", was, now)
	}
	if held := len(a.shown.calls); held > heldCalls {
		t.Errorf("it holds %d calls", held)
	}

	a.list.list.ScrollToBottom()
	u.sees("oldest")
	u.tap(u.place("Read file-1.").AddXY(0, a.list.rowHeight))
	u.sees("-before")
	u.sees("+after")
	u.press("Undo")
	u.await("the edit is undone", func() bool { return u.read("oldest") == "before\n" })
	u.sees("undone")

	u.enter("Search calls", "file-7777")
	u.sees("11 calls")
	u.press("Not done")
	u.sees("3 calls")
	u.press("Secrets")
	u.press("Show all")
	u.sees("100,004 calls")
}

func TestExportWritesTheCallsThatAreShown(t *testing.T) {
	u := newUser(t)
	u.remember(70)
	u.window.open(activityPage)
	u.press("Not done")
	u.sees("10 calls")
	u.press("Export…")
	u.press("Save")
	u.sees("Exported to")
	csv := u.read("../deskhand-activity.csv")
	if strings.Count(csv, "\n") != 11 || strings.Count(csv, "not_found") != 10 {
		t.Errorf("the file holds %s", csv)
	}
}

func TestUndoRestoresOnlyThePickedFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are a POSIX shell's")
	}
	for tool, keptByDefault := range map[string]bool{"run_shell": false, "submit_job": true} {
		t.Run(tool, func(t *testing.T) {
			u := newUser(t).trusting()
			must(t, os.Mkdir(filepath.Join(u.workspace, "src"), 0o755))
			for _, name := range []string{"src/a", "src/b"} {
				must(t, os.WriteFile(filepath.Join(u.workspace, name), []byte(name), 0o644))
			}
			u.call(tool, map[string]string{"command": "rm -r src"})
			u.window.open(activityPage)
			u.press("Undo")
			if keptByDefault {
				u.press("shop/src/a")
			} else {
				u.press("shop/src/b")
			}
			u.sees("This will restore 1 file and 1 folder.")
			u.press("Take back")
			u.sees("Undone: restored 1 file and 1 folder.")
			if a, b := u.read("src/a"), u.read("src/b"); a != "src/a" || b != "" {
				t.Errorf("a holds %q and b %q", a, b)
			}
		})
	}
}

func TestPickingAFolderPicksAllInIt(t *testing.T) {
	path := filepath.FromSlash
	p := picks{path("/d"): false, path("/d/a"): false, path("/d/b"): false, path("/d2"): false}
	p.set(path("/d"), true)
	p.set(path("/d/b"), false)
	if got := p.paths(); !slices.Equal(got, []string{path("/d/a")}) {
		t.Errorf("picked %q", got)
	}
}

func TestRecoveryPageTakesRecentChangesBack(t *testing.T) {
	u := newUser(t).trusting()
	u.write("a", "1")
	u.write("b", "2")
	u.window.open(recoveryPage)
	u.press("Review…")
	u.sees("This will delete 2 files.")
	u.write("unlisted", "3")
	u.write("b", "changed since")
	u.press("Undo 2 operations")
	u.sees("Undone, but not all of it.")
	a := u.read("a")
	b := u.read("b")
	unlisted := u.read("unlisted")
	if a != "" || b != "changed since" || unlisted != "3" {
		t.Errorf("the files hold %q, %q and %q", a, b, unlisted)
	}
}

func TestRecoveryPageNamesAConflictBeforehand(t *testing.T) {
	u := newUser(t).trusting()
	u.write("a", "1")
	u.edit("a", "mine")
	u.window.open(recoveryPage)
	u.press("Review…")
	u.sees("This will change nothing.")
	u.sees("Left in place")
	u.sees("conflicts:")
	if strings.Contains(u.reads(), "Undo 1 operation") {
		t.Error("an undo that does nothing is offered")
	}
}

func TestUndoOfACommandLeavesAConflictAndTakesTheRest(t *testing.T) {
	u := newUser(t).trusting()
	u.run("run_shell", "echo a > a; echo b > b")
	u.edit("b", "mine")
	u.window.open(activityPage)
	u.press("Undo")
	u.sees("This will delete 1 file.")
	u.sees("Later work conflicts")
	u.press("Take back")
	u.sees("Undone: deleted 1 file.")
	u.wantFiles(map[string]string{"a": "", "b": "mine"})
}

func TestJobsPageFollowsOutputAndCancels(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is a POSIX shell's")
	}
	u := newUser(t).trusting()
	u.window.open(jobsPage)
	u.call("submit_job", map[string]string{
		"command": "until [ -e go ]; do sleep 0.1; done; echo $((6*7))nd; sleep 120",
	})
	u.sees("(no output)")
	u.write("go", "")
	u.sees("42nd")
	u.press("Cancel")
	u.sees("cancelled")
	if strings.Contains(u.reads(), "Cancel ") {
		t.Error("a job that has ended can still be cancelled")
	}
}

// BenchmarkActivityScroll is the work of one wheel step, without the drawing.
func BenchmarkActivityScroll(b *testing.B) {
	for _, count := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			u := newUser(b)
			u.window.frame.Resize(fyne.NewSize(1060, 640))
			u.remember(count)
			u.window.open(activityPage)
			u.sees(fmt.Sprintf("file-%d.", count))
			list := u.window.activity.list
			for row := 0; b.Loop(); row = (row + 3) % count {
				list.list.ScrollToOffset(float32(row) * list.rowHeight)
				u.await("it is drawn", func() bool { return true })
			}
		})
	}
}
