package scenarios

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func undoOf(reply servertest.Reply) servertest.Args {
	return servertest.Args{"operation_id": reply.Field("operation_id")}
}

func TestABatchIsJudgedByItsWholeSize(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	t.Setenv("XDG_DATA_HOME", f.Outside)
	f.Write("small", "new")
	var deletes, copies []servertest.Args
	for i := range 3 {
		name := fmt.Sprint("video", i)
		testenv.Must(t, os.Truncate(f.Write(name, name), 100<<20))
		deletes = append(deletes, servertest.Args{"name": "delete_file", "args": reading(name)})
		copies = append(copies, servertest.Args{
			"name": "copy_file",
			"args": servertest.Args{"source": "small", "destination": name, "overwrite": true},
		})
	}
	for _, calls := range [][]servertest.Args{copies, deletes} {
		asked := wantAsks(f, "batch", servertest.Args{"calls": calls})
		if asked.Reversibility == control.Undoable || !strings.Contains(asked.UndoNote, "trash") {
			t.Errorf("the pop-up says %q", asked.UndoNote)
		}
	}
}

func TestManyAppendsCostNoOtherUndo(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	f.Write("small", "unique")
	f.Write("big.log", strings.Repeat(rand.Text()+"\n", 40_000))
	deleted := f.OK("delete_file", reading("small"))
	other := f.NewClient(control.Token{Name: "other"})
	for range 10 {
		other.OK("write_file", servertest.Args{"path": "big.log", "content": "8 bytes\n", "mode": "append"})
	}
	if health := f.OK("server_health", nil); !strings.Contains(health.Head, `"undo_bytes":6`) {
		t.Errorf("appends made copies: %s", health.Head)
	}
	f.OK("undo_operation", undoOf(deleted))
	if f.Read("small") != "unique" {
		t.Error("it is not back")
	}
}

func TestExtendedAttributesComeBack(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	path := f.Write("tagged", "content\n")
	if unix.Setxattr(path, "user.tag", []byte("red"), 0) != nil {
		testenv.Missing(t, "extended attributes")
	}
	for tool, args := range map[string]servertest.Args{
		"delete_file": reading("tagged"), "run_shell": {"command": "rm tagged"},
		"apply_patch": {"root": ".", "patch": "--- a/tagged\n+++ /dev/null\n@@ -1 +0,0 @@\n-content\n"},
	} {
		f.OK("undo_operation", undoOf(f.OK(tool, args)))
		value := make([]byte, 3)
		if _, err := unix.Getxattr(path, "user.tag", value); err != nil || string(value) != "red" {
			t.Fatalf("after %s: %q, %v", tool, value, err)
		}
	}
}

func TestWhatTheUndoOfACommandRemovesGoesToTheTrash(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	t.Setenv("XDG_DATA_HOME", f.Outside)
	made := f.OK("run_shell", servertest.Args{"command": "mkdir -p out clone/.git; echo a > out/a; echo b > out/b"})
	request := control.UndoRequest{OperationID: made.Field("operation_id"), DryRun: true}
	listed, err := f.Operator.Undo(t.Context(), request)
	if outcome := control.OutcomeOf(listed); err != nil || outcome != "delete 2 files and 1 folder" {
		t.Errorf("it will %s: %v", outcome, err)
	}
	f.OK("undo_operation", undoOf(made))
	if content, _ := os.ReadFile(filepath.Join(f.Outside, "Trash", "files", "out", "b")); string(content) != "b\n" {
		t.Errorf("the trash has %q", content)
	}
}

func TestUndoSinceCountsEachFileOnce(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	f.Write("old", "a")
	for _, path := range []string{"old", "new", "old", "new"} {
		f.OK("write_file", servertest.Args{"path": path, "content": "b", "mode": "append"})
	}
	listed, err := f.Operator.Undo(t.Context(), control.UndoRequest{Since: time.Now().Add(-time.Minute), DryRun: true})
	if outcome := control.OutcomeOf(listed); err != nil || outcome != "delete 1 file, restore 1 file" {
		t.Errorf("it will %s: %v", outcome, err)
	}
}

func TestUndoSinceKeepsToWhatItListed(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	request := control.UndoRequest{Since: time.Now().Add(-time.Minute), DryRun: true}
	f.OK("write_file", writing("listed"))
	listed, err := f.Operator.Undo(t.Context(), request)
	testenv.Must(t, err)
	f.OK("write_file", writing("later"))
	request.DryRun = false
	request.Listed = control.ListedIn(listed)
	undone, err := f.Operator.Undo(t.Context(), request)
	_, missing := os.Stat(f.Path("listed"))
	if err != nil || len(undone) != 1 || missing == nil || f.Read("later") != "x" {
		t.Errorf("%+v, %v", undone, err)
	}
}

func TestAVanishedWorkspaceIsNotMadeAnew(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	testenv.Must(t, os.Remove(f.Workspace))
	f.Fails(fault.Unavailable, "write_file", writing("a/b.txt"))
	if _, err := os.Stat(f.Workspace); err == nil {
		t.Error("it is there")
	}
}
