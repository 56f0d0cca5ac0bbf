package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// writeHuge makes a sparse file that is too large to keep for undo.
func writeHuge(t *testing.T, f *servertest.Fixture, name string) {
	t.Helper()
	testenv.Must(t, os.Truncate(f.Write(name, "start"), fschange.MaxKeptBytes+1))
}

func TestDeleteTooLargeToKeepGoesToTheTrash(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	t.Setenv("XDG_DATA_HOME", f.Outside)
	writeHuge(t, f, "old videos/a.mov")
	remove := servertest.Args{"path": "old videos", "recursive": true}
	f.Fails(fault.ApprovalPending, "delete_file", remove)
	asked := f.Answer(control.AllowOnce)
	if !strings.Contains(asked.UndoNote, "system's trash") || !strings.HasSuffix(asked.Preview.Files[1], "a.mov") {
		t.Errorf("the pop-up says %+v", asked)
	}
	operation := f.OK("delete_file", remove).Field("operation_id")

	info, _ := os.ReadFile(filepath.Join(f.Outside, "Trash", "info", "old videos.trashinfo"))
	_, err := os.Stat(filepath.Join(f.Outside, "Trash", "files", "old videos", "a.mov"))
	if err != nil || !strings.Contains(string(info), "/ws/old%20videos\n") {
		t.Errorf("the trash has %q: %v", info, err)
	}
	reply := f.Fails(fault.NotFound, "undo_operation", servertest.Args{"operation_id": operation})
	if !strings.Contains(reply.Head, "trash") {
		t.Errorf("undo does not point to the trash: %s", reply.Head)
	}
}

func TestHugeFileMovesUndoablyButIsOverwrittenOnlyIfAsked(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	writeHuge(t, f, "huge.log")
	moved := f.OK("move_file", servertest.Args{"source": "huge.log", "destination": "logs/huge.log"})
	f.OK("undo_operation", servertest.Args{"operation_id": moved.Field("operation_id"), "paths": []string{"huge.log"}})
	if health := f.OK("server_health", nil); !strings.Contains(health.Head, `"undo_bytes":0`) {
		t.Errorf("the move made a copy: %s", health.Head)
	}

	overwrite := servertest.Args{"path": "huge.log", "content": "small", "mode": "overwrite"}
	f.Fails(fault.ApprovalPending, "write_file", overwrite)
	if asked := f.Answer(control.AllowOnce); asked.Reversibility != control.Irreversible || len(asked.Grants) > 0 {
		t.Errorf("the pop-up says %+v", asked)
	}
	reply := f.OK("write_file", overwrite)
	if f.Read("huge.log") != "small" || !strings.Contains(reply.Head, "cannot be undone") {
		t.Errorf("got %s", reply.Head)
	}
}

func TestMoveToAnotherVolumeIsUndoneWithNamesModesAndDates(t *testing.T) {
	elsewhere, err := os.MkdirTemp("/dev/shm", "") //nolint:usetesting // it must be on another file system
	if err != nil {
		testenv.Missing(t, "/dev/shm")
	}
	defer os.RemoveAll(elsewhere)
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	const notUTF8 = "dir/caf\xe9.sh"
	date := time.Unix(1e9, 0)
	testenv.Must(t, os.Chmod(f.Write(notUTF8, "x"), 0o751))
	testenv.Must(t, os.Mkdir(f.Path("dir/empty"), 0o700))
	testenv.Must(t, os.Chtimes(f.Path("dir"), date, date))

	reply := f.OK("move_file", servertest.Args{"source": "dir", "destination": filepath.Join(elsewhere, "dir")})
	if _, err := os.Stat(filepath.Join(elsewhere, notUTF8)); err != nil {
		t.Fatal(err)
	}
	f.Reopen(nil)
	f.OK("undo_operation", servertest.Args{"operation_id": reply.Field("operation_id")})
	script, _ := fschange.Stat(f.Path(notUTF8))
	empty, _ := fschange.Stat(f.Path("dir/empty"))
	dir, _ := fschange.Stat(f.Path("dir"))
	left, _ := os.ReadDir(elsewhere)
	if len(left) > 0 || script.Mode != 0o751 || empty.Mode != 0o700 || dir.ModTime != date.UnixNano() {
		t.Errorf("%+v, %+v, %+v, leaving %v", script, empty, dir, left)
	}
}

func TestUndoSendsWhatItCannotKeepToTheTrash(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	t.Setenv("XDG_DATA_HOME", f.Outside)
	f.Write("grown.log", "small")
	made := f.OK("run_shell", servertest.Args{"command": "truncate -s 300M new.bin grown.log"})
	undone, err := f.Operator.Undo(t.Context(), control.UndoRequest{OperationID: made.Field("operation_id")})
	testenv.Must(t, err)
	trashed, _ := os.ReadDir(filepath.Join(f.Outside, "Trash", "files"))
	if len(trashed) != 2 || len(undone[0].Warnings) == 0 || f.Read("grown.log") != "small" {
		t.Errorf("the trash has %v after %+v", trashed, undone)
	}
}

func TestSocketInAFolderCostsNoFileItsUndo(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	testenv.Must(t, os.Chtimes(f.Write("tmp/a.txt", "a"), time.Time{}, time.Unix(0, 0)))
	testenv.Must(t, syscall.Mkfifo(f.Path("tmp/pipe"), 0o600))
	deleted := f.OK("delete_file", servertest.Args{"path": "tmp", "recursive": true})
	undone := f.OK("undo_operation", servertest.Args{"operation_id": deleted.Field("operation_id")})
	info, err := os.Stat(f.Path("tmp/a.txt"))
	if err != nil || info.ModTime().Unix() != 0 || !strings.Contains(undone.Head, "does not come back") {
		t.Errorf("%s: %v", undone.Head, err)
	}
}
