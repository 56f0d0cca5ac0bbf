package reversal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newImages(t *testing.T) (*undo.Store, string) {
	t.Helper()
	root, err := fspath.ResolveTyped(t.TempDir())
	must(t, err)
	db, err := store.Open(t.Context(), filepath.Join(root, "db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	images, err := undo.Open(t.Context(), db, filepath.Join(root, "images"))
	must(t, err)
	return images, root
}

func drawPath(t *rapid.T, root string) string {
	return filepath.Join(root,
		filepath.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3).Draw(t, "path")...))
}

// plant makes files, empty folders and links with modes and dates of their own.
func plant(t *rapid.T, root string) {
	for i := range rapid.IntRange(1, 8).Draw(t, "entries") {
		path := drawPath(t, root)
		resolved, _ := fspath.Resolve(path, fspath.Options{})
		if resolved != path || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
			continue
		}
		// What is there already wins, so errors are of no interest.
		switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
		case kind == 0:
			_ = os.Mkdir(path, 0o750)
		case kind == 1 && runtime.GOOS != "windows":
			_ = os.Symlink("nowhere\xff", path)
		default:
			_ = os.WriteFile(path, []byte(rapid.SampledFrom([]string{"", "same", "other"}).Draw(t, "content")),
				0o640|fs.FileMode(i%2)<<6)
			_ = os.Chtimes(path, time.Time{}, time.Unix(int64(1e9+i), 0))
		}
	}
}

// drawChanges plans one edit, delete, move or copy, or the like of a patch.
func drawChanges(t *rapid.T, root string) []fschange.Change {
	var set fschange.Set
	entry := func() string {
		path, err := fspath.Resolve(drawPath(t, root), fspath.Options{KeepLastLink: true})
		if err != nil || !fspath.Within(root, path) {
			t.Skip("it leads through a link")
		}
		return path
	}
	write := func(path string) error {
		before, err := set.Observe(path)
		return errors.Join(err,
			set.Write(path, before, []byte(rapid.SampledFrom([]string{"same", "new"}).Draw(t, "new")), 0))
	}
	source := entry()
	destination := entry()
	var err error
	switch rapid.IntRange(0, 4).Draw(t, "operation") {
	case 0:
		err = errors.Join(write(source), write(destination))
	case 1:
		err = set.Delete(t.Context(), source, true)
	case 2:
		err = set.Move(t.Context(), source, destination, true)
	case 3:
		err = set.Copy(t.Context(), source, destination, true)
	case 4:
		err = errors.Join(set.Move(t.Context(), source, destination, false), write(destination), write(source))
	}
	if err != nil {
		return nil
	}
	return set.Changes()
}

// describe leaves out only the dates of folders, which their entries move.
func describe(t rapid.TB, root string) map[string]string {
	tree := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		state, observeErr := fschange.Observe(path)
		if state.Kind == fschange.Dir {
			state.ModTime = 0
		}
		tree[strings.TrimPrefix(path, root)] = fmt.Sprintf("%+v", state)
		return errors.Join(err, observeErr)
	}))
	return tree
}

func expect(t rapid.TB, when, root string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, describe(t, root)); diff != "" {
		t.Fatalf("%s:\n%s", when, diff)
	}
}

// overRandomChanges calls check with a tree and changes whose images are kept.
func overRandomChanges(
	t *testing.T,
	check func(t *rapid.T, images *undo.Store, root string, changes []fschange.Change),
) {
	images, parent := newImages(t)
	rapid.Check(t, func(t *rapid.T) {
		root := filepath.Join(parent, "tree")
		must(t, os.Mkdir(root, 0o755))
		defer os.RemoveAll(root)
		plant(t, root)
		var changes []fschange.Change
		for tries := 0; len(changes) == 0 && tries < 10; tries++ {
			changes = drawChanges(t, root)
		}
		must(t, images.Keep(t.Context(), undo.Of(changes)))
		check(t, images, root, changes)
	})
}

func apply(t *rapid.T, changes []fschange.Change) {
	stale, err := fschange.Stale(changes)
	if err == nil && len(stale) == 0 {
		_, err = fschange.Apply(t.Context(), changes, "tag", fschange.Unjournalled)
	}
	if err != nil || len(stale) > 0 {
		t.Fatalf("stale %v, %v", stale, err)
	}
}

func TestUndoRestoresTheTreeAndCanBeUndone(t *testing.T) {
	overRandomChanges(t, func(t *rapid.T, images *undo.Store, root string, changes []fschange.Change) {
		seen := trees{describe(t, root)}
		apply(t, changes)
		for _, when := range []string{"undone", "redone"} {
			seen = append(seen, describe(t, root))
			reversal, err := Plan(t.Context(), images, []journal.Step{{Changes: changes}}, nil)
			must(t, err)
			changes = reversal.Changes
			must(t, images.Keep(t.Context(), undo.Of(changes)))
			apply(t, changes)
			expect(t, when, root, seen[len(seen)-2])
		}
	})
}

func TestChangesCutShortAnywhereAreRolledBack(t *testing.T) {
	overRandomChanges(t, func(t *rapid.T, images *undo.Store, root string, changes []fschange.Change) {
		before := describe(t, root)
		apply(t, changes[:rapid.IntRange(0, len(changes)).Draw(t, "made")])
		progress := fschange.Survey(changes, "tag")
		if len(progress.Foreign) > 0 {
			t.Fatalf("%+v", progress)
		}
		if standing, err := images.Rollback(t.Context(), changes, progress, "tag"); err != nil || len(standing) > 0 {
			t.Fatalf("%v stand, with %v", standing, err)
		}
		expect(t, "rolled back", root, before)
	})
}

// trees describe a folder at several moments.
type trees []map[string]string

// overRandomSteps calls check with a tree that some steps have changed, and with the tree as it was before each.
func overRandomSteps(
	t *testing.T,
	check func(t *rapid.T, images *undo.Store, root string, steps []journal.Step, before trees),
) {
	images, parent := newImages(t)
	rapid.Check(t, func(t *rapid.T) {
		root := filepath.Join(parent, "tree")
		must(t, os.Mkdir(root, 0o755))
		defer os.RemoveAll(root)
		plant(t, root)
		var steps []journal.Step
		var before trees
		for i := range rapid.IntRange(2, 16).Draw(t, "steps") {
			before = append(before, contents(t, root))
			changes := drawChanges(t, root)
			keepAndApply(t, images, changes)
			steps = append(steps, journal.Step{OperationID: fmt.Sprint("op", i), Changes: changes})
		}
		check(t, images, root, steps, before)
	})
}

func keepAndApply(t *rapid.T, images *undo.Store, changes []fschange.Change) {
	must(t, images.Keep(t.Context(), append(undo.Of(changes), undo.Written(changes)...)))
	apply(t, changes)
}

// contents is describe without dates, which a rewind of several steps restores only with the content.
func contents(t rapid.TB, root string) map[string]string {
	tree := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		state, observeErr := fschange.Observe(path)
		if state.Kind != fschange.File {
			state.Mode = 0
		}
		tree[strings.TrimPrefix(path, root)] = fmt.Sprint(state.Identity(), state.Mode)
		return errors.Join(err, observeErr)
	}))
	return tree
}

func TestStepsAreRewoundToAnyPointAndTheRewindsToo(t *testing.T) {
	overRandomSteps(t, func(t *rapid.T, images *undo.Store, root string, steps []journal.Step, before trees) {
		for range 3 {
			point := rapid.IntRange(0, len(steps)-1).Draw(t, "point")
			before = append(before, contents(t, root))
			reversal, err := Plan(t.Context(), images, steps[point:], nil)
			must(t, err)
			keepAndApply(t, images, reversal.Changes)
			if diff := cmp.Diff(before[point], contents(t, root)); diff != "" || len(reversal.Partial) > 0 {
				t.Fatalf("%v\n%s", reversal.Files, diff)
			}
			steps = append(steps, journal.Step{OperationID: "rewind", Changes: reversal.Changes})
		}
	})
}

func TestWhatOthersWroteSinceSurvivesAnyRewind(t *testing.T) {
	overRandomSteps(t, func(t *rapid.T, images *undo.Store, root string, steps []journal.Step, _ trees) {
		for i := range rapid.IntRange(1, 3).Draw(t, "saves") {
			path := drawPath(t, root)
			if resolved, _ := fspath.Resolve(filepath.Dir(path), fspath.Options{}); resolved != filepath.Dir(path) {
				continue
			}
			// Many saves make no sense where they land, and fail without a trace.
			_ = os.RemoveAll(path)
			if rapid.Bool().Draw(t, "writes") {
				_ = os.MkdirAll(filepath.Dir(path), 0o755)
				_ = os.WriteFile(path, fmt.Append(nil, "theirs ", i), 0o600)
			}
		}
		theirs := func() (saves []string) {
			for name := range contents(t, root) {
				if content, _ := os.ReadFile(root + name); strings.HasPrefix(string(content), "theirs") {
					saves = append(saves, string(content))
				}
			}
			slices.Sort(saves)
			return saves
		}
		var paths []string
		for range rapid.IntRange(0, 2).Draw(t, "chosen") {
			paths = append(paths, drawPath(t, root))
		}
		saved, present := theirs(), contents(t, root)
		reversal, err := Plan(t.Context(), images, steps, paths)
		must(t, err)
		keepAndApply(t, images, reversal.Changes)
		if !slices.Equal(saved, theirs()) {
			t.Fatalf("of %q only %q are left", saved, theirs())
		}
		back, err := Plan(t.Context(), images, []journal.Step{{Changes: reversal.Changes}}, nil)
		must(t, err)
		keepAndApply(t, images, back.Changes)
		if diff := cmp.Diff(present, contents(t, root)); diff != "" {
			t.Fatalf("undoing the rewind gives\n%s", diff)
		}
	})
}
