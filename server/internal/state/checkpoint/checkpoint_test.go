package checkpoint

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/reversal"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
)

type fixture struct {
	*Keeper
	t        rapid.TB
	ctx      context.Context
	db       *store.DB
	root     string
	lastSeen time.Time
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{t: t, ctx: t.Context()}
	top, err := fspath.ResolveTyped(t.TempDir())
	f.must(err)
	t.Setenv("XDG_DATA_HOME", t.TempDir()) // for its trash
	home := filepath.Join(top, "home")
	f.root = filepath.Join(top, "work")
	f.must(os.Mkdir(home, 0o700), os.Mkdir(f.root, 0o700))
	f.db, err = store.Open(f.ctx, filepath.Join(home, "db"))
	f.must(err)
	t.Cleanup(func() { _ = f.db.Close() })
	images, err := undo.Open(t.Context(), f.db, filepath.Join(home, "images"))
	f.must(err)
	f.Keeper = New(home, images, journal.New(f.db))
	return f
}

func (f *fixture) must(errs ...error) {
	f.t.Helper()
	for _, err := range errs {
		if err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f *fixture) path(rel string) string { return filepath.Join(f.root, rel) }

func (f *fixture) write(rel, content string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(rel)), 0o700), os.WriteFile(f.path(rel), []byte(content), 0o600))
}

func (f *fixture) operation(changes ...fschange.Change) string {
	step := &journal.Step{OperationID: store.NewID("op"), Changes: changes}
	_, err := f.journal.Begin(f.ctx, step, func(*sql.Tx) error { return nil })
	f.must(err)
	return step.OperationID
}

// around runs a command between checkpoints. It returns the report, and a
// function that undoes what was recorded.
func (f *fixture) around(command func()) (*Report, func()) {
	f.t.Helper()
	id := f.operation()
	mark, err := f.Take(f.ctx, f.root)
	f.must(err)
	command()
	report, err := f.Record(f.ctx, mark, Run{OperationID: id, LastSeen: f.lastSeen})
	f.must(err)
	return report, func() {
		f.t.Helper()
		steps, err := f.journal.Operation(f.ctx, id)
		f.must(err)
		back, err := reversal.Plan(f.ctx, f.images, steps[len(steps)-1:], nil)
		f.must(err)
		_, err = fschange.Apply(f.ctx, back.Changes, id, fschange.Unjournalled)
		f.must(err)
	}
}

// settle takes checkpoints until the next one needs no walk, where that can be.
func (f *fixture) settle() {
	for first := true; first || statIsCheap && f.workspaces[fspath.Key(f.root)].stampList == nil; first = false {
		f.wait()
		f.around(func() {})
	}
}

// wait lets the clock of files move on.
func (*fixture) wait() { time.Sleep(25 * time.Millisecond) }

func (f *fixture) wantTree(want map[string]string) {
	f.t.Helper()
	if diff := cmp.Diff(want, f.tree()); diff != "" {
		f.t.Error(diff)
	}
}

func (f *fixture) tree() map[string]string {
	tree := map[string]string{}
	f.must(filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, _ error) error {
		state, err := fschange.Observe(path)
		if !entry.Type().IsRegular() {
			state.Mode = 0
		}
		tree[strings.TrimPrefix(path, f.root)] = fmt.Sprint(state.Kind, state.SHA256, state.Target, state.Mode)
		return err
	}))
	return tree
}

func (f *fixture) wantItems(report *Report, want ...string) {
	f.t.Helper()
	var got []string
	for _, item := range report.Items {
		got = append(got, item.Change+" "+
			filepath.ToSlash(strings.TrimPrefix(item.Path, f.root+string(filepath.Separator))))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Error(diff)
	}
}

func TestUndoBringsBackWhateverACommandDid(t *testing.T) {
	f := newFixture(t)
	top := f.root
	names := rapid.SampledFrom([]string{"a", "A", "b", "a/a", "a/b", "a.b", "b/a", "a/a/c"})
	kinds := []string{"write", "write", "mkdir", "remove", "rename", "chmod", "link"}
	if runtime.GOOS == "windows" {
		kinds = kinds[:5]
	}
	rapid.Check(t, func(t *rapid.T) {
		f.t = t
		f.root = filepath.Join(top, store.NewID("w"))
		f.must(os.Mkdir(f.root, 0o700))
		// Many steps make no sense where they land, and fail without a trace.
		meddle := func() {
			for range rapid.IntRange(0, 6).Draw(t, "steps") {
				name := f.path(names.Draw(t, "name"))
				switch rapid.SampledFrom(kinds).Draw(t, "kind") {
				case "write": // all of one size, and within one tick of the clock
					_ = os.MkdirAll(filepath.Dir(name), 0o700)
					_ = os.WriteFile(name, []byte{rapid.Byte().Draw(t, "content")}, 0o600)
				case "mkdir":
					_ = os.MkdirAll(name, 0o700)
				case "remove":
					_ = os.RemoveAll(name)
				case "rename":
					_ = os.Rename(name, f.path(names.Draw(t, "to")))
				case "chmod":
					_ = os.Chmod(name, 0o750)
				case "link":
					_ = os.Symlink(f.path(names.Draw(t, "target")), name)
				}
			}
		}
		meddle()
		f.around(meddle) // so that the next checkpoint is incremental
		meddle()
		if rapid.IntRange(0, 2).Draw(t, "settled") == 0 {
			f.settle()
			if rapid.Bool().Draw(t, "disturbed") {
				meddle()
			}
		}
		before := f.tree()
		report, undo := f.around(meddle)
		if changed := !cmp.Equal(before, f.tree()); changed != (report != nil) {
			t.Fatalf("changed = %t, but the report is %+v", changed, report)
		}
		undo()
		if diff := cmp.Diff(before, f.tree()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestOtherOperationsAndDeskhandsOwnFolderAreLeftOut(t *testing.T) {
	f := newFixture(t)
	f.root = filepath.Dir(f.root)
	f.write("moved/inner", "x")
	report, _ := f.around(func() {
		f.write("mine", "1")
		f.operation(fschange.Change{Path: f.path("theirs")}, fschange.Change{
			Path: f.path("there"),
			From: f.path("moved"),
		})
		f.write("theirs", "2")
		f.must(os.Rename(f.path("moved"), f.path("there")))
	})
	f.wantItems(report, "created mine")
}

func TestCheckpointOutlivesARestartAndLostImages(t *testing.T) {
	f := newFixture(t)
	f.write("a", "first")
	f.must(os.Chtimes(f.path("a"), time.Time{}, time.Now().Add(-time.Hour)))
	f.settle()
	_, err := f.db.Change(f.ctx, "DELETE FROM images")
	f.must(err)
	restart := func() { f.Keeper = New(f.home, f.images, f.journal) }
	restart()
	report, undo := f.around(func() {
		f.must(os.Remove(f.path("a")))
		restart()
	})
	f.wantItems(report, "deleted a")
	undo()
	if content, _ := os.ReadFile(f.path("a")); string(content) != "first" {
		t.Errorf("a = %q", content)
	}
}

func TestPruneKeepsWhatIsInUseAndTheNewest(t *testing.T) {
	f := newFixture(t)
	var marks []Mark
	for i := range 3 {
		f.write(fmt.Sprint(i), "x")
		mark, err := f.Take(f.ctx, f.root)
		f.must(err, os.Chtimes(filepath.Join(f.dir(), mark.Snapshot), time.Time{}, time.Now().Add(-time.Hour)))
		marks = append(marks, mark)
	}
	New(f.home, f.images, f.journal).Prune(marks[:1])
	for i, want := range []bool{true, false, true} {
		if _, err := f.load(marks[i].Snapshot); (err == nil) != want {
			t.Errorf("snapshot %d: %v", i, err)
		}
	}
}

func BenchmarkUnchangedWorkspace(b *testing.B) {
	f := newFixture(b)
	for i := range 10_000 {
		f.write(fmt.Sprintf("d%d/e%d/f%d.go", i%20, i%400, i), fmt.Sprint("package p // ", i))
	}
	f.settle()
	for b.Loop() {
		mark, err := f.Take(f.ctx, f.root)
		report, recordErr := f.Record(f.ctx, mark, Run{})
		f.must(err, recordErr)
		if report != nil {
			b.Fatal(report)
		}
	}
}

func TestUndoNeverRemovesTheOnlyCopyOfALargeFile(t *testing.T) {
	f := newFixture(t)
	f.write("old/small", "s")
	f.limits.fileSize = 10
	f.write("old/large", "over the limit")
	f.wait()
	before := f.tree()

	report, undo := f.around(func() { f.must(os.Rename(f.path("old"), f.path("new"))) })
	undo()
	if diff := cmp.Diff(before, f.tree()); diff != "" || report.NotRestorable != 0 {
		t.Errorf("%d not restorable after a rename; %s", report.NotRestorable, diff)
	}

	report, undo = f.around(func() {
		f.must(os.Rename(f.path("old/large"), f.path("large.bak")))
		f.write("old/large", "rotated")
		f.write("old/small", "changed")
	})
	undo()
	if _, err := os.Stat(f.path("large.bak")); err != nil || report.NotRestorable != 1 {
		t.Errorf("%d not restorable after a rotation; its new name: %v", report.NotRestorable, err)
	}
}
