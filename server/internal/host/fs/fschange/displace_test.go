package fschange

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"deskhand/server/internal/host/fs/fspath"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newFile makes a file in a folder of its own.
func newFile(t *testing.T, content string) string {
	dir, err := fspath.ResolveTyped(t.TempDir())
	must(t, err)
	path := filepath.Join(dir, "a.txt")
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// folderOf returns the contents of the files beside path, and its own, in order of name.
func folderOf(t *testing.T, path string) []string {
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	var contents []string
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(filepath.Dir(path), entry.Name()))
		must(t, err)
		contents = append(contents, string(content))
	}
	return contents
}

func wantFolder(t *testing.T, path string, want ...string) {
	t.Helper()
	if got := folderOf(t, path); !slices.Equal(got, want) {
		t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func planWrite(t *testing.T, path string) []Change {
	var set Set
	before, err := Observe(path)
	must(t, errors.Join(err, set.Write(path, before, []byte("ours"), 0)))
	return set.Changes()
}

func planDelete(t *testing.T, path string) []Change {
	var set Set
	must(t, set.Delete(t.Context(), path, true))
	return set.Changes()
}

// saveUnnoticed keeps a file's size and date, so that only its content shows the save.
func saveUnnoticed(path, content string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, []byte(content), 0o644), os.Chtimes(path, time.Time{}, info.ModTime()))
}

func TestSaveAtTheLastMomentIsPutBack(t *testing.T) {
	for name, plan := range map[string]func(path string) []Change{
		"an edit":  func(path string) []Change { return planWrite(t, path) },
		"a delete": func(path string) []Change { return planDelete(t, path) },
		"an edit of a file with a hard link": func(path string) []Change {
			must(t, os.Link(path, filepath.Join(t.TempDir(), "twin")))
			return planWrite(t, path)
		},
	} {
		path := newFile(t, "old")
		progress, err := Apply(t.Context(), plan(path), "tag", func() error { return saveUnnoticed(path, "new") })
		if !errors.Is(err, ErrChanged) || progress.Made != 0 {
			t.Errorf("%s gave %+v, %v", name, progress, err)
		}
		wantFolder(t, path, "new")
	}
}

func TestTwoRenamesNeverShowAFileThatWasPlannedOnAnOlderSave(t *testing.T) {
	path := newFile(t, "old")
	before, err := Observe(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte("their save"), 0o644))
	err = atSite(path, "tag", func(at site) error {
		must(t, os.WriteFile(at.staged, []byte("ours"), 0o644))
		_, err := at.swapByRenames(at.staged, func(old string) error {
			if _, err := os.Stat(path); err == nil {
				t.Error("a file can be read before the old one was checked")
			}
			return expect(old, before)
		})
		return err
	})
	if !errors.Is(err, ErrChanged) {
		t.Errorf("it gave %v", err)
	}
	wantFolder(t, path, "ours", "their save")
}

func TestFileThatIsOpenForWritingIsNotReplaced(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS cannot tell")
	}
	path := newFile(t, "one\n")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer log.Close()
	if _, err := Apply(t.Context(), planWrite(t, path), "tag", Unjournalled); !IsInUse(err) {
		t.Errorf("it gave %v", err)
	}

	var set Set
	original, before, err := Read(path, 100)
	must(t, errors.Join(err, set.Append(path, before, original, []byte("ours\n"))))
	_, err = log.WriteString("two\n")
	must(t, err)
	_, err = Apply(t.Context(), set.Changes(), "tag", Unjournalled)
	must(t, err)
	_, err = log.WriteString("three\n")
	must(t, err)
	wantFolder(t, path, "one\ntwo\nours\nthree\n")
}

func TestRollbackLeavesWhatWasSavedSince(t *testing.T) {
	first := newFile(t, "old")
	second := newFile(t, "old")
	changes := slices.Concat(planWrite(t, first), planWrite(t, second))
	progress, err := Apply(t.Context(), changes, "tag", Unjournalled)
	must(t, errors.Join(err, os.WriteFile(first, []byte("theirs"), 0o644)))
	standing, err := Rollback(changes, progress, "tag", func(string) Content { return Bytes([]byte("old")) })
	if err != nil || len(standing) != 1 || standing[0].Path != first {
		t.Errorf("%v stand, with %v", standing, err)
	}
	wantFolder(t, first, "theirs")
	wantFolder(t, second, "old")
}

func TestSweepKeepsASaveThatACrashLeftDisplaced(t *testing.T) {
	for _, crash := range []struct {
		name, entry, staged, aside string
		want                       []string
	}{
		{"while staging", "old", "ou", "", []string{"old"}},
		{"after the swap", "ours", "old", "", []string{"ours"}},
		{"after swapping a save out", "ours", "theirs", "", []string{"theirs", "ours"}},
		{"between two renames", "", "ours", "theirs", []string{"theirs"}},
	} {
		path := newFile(t, "old")
		changes := planWrite(t, path)
		must(t, os.Remove(path))
		must(t, atSite(path, "tag", func(at site) (err error) {
			for name, content := range map[string]string{
				at.entry:  crash.entry,
				at.staged: crash.staged,
				at.aside:  crash.aside,
			} {
				if content != "" {
					err = errors.Join(err, os.WriteFile(name, []byte(content), 0o644))
				}
			}
			return err
		}))
		ReturnDisplaced(changes, "tag")
		Sweep(changes, "tag")
		hidden, _ := filepath.Glob(filepath.Join(filepath.Dir(path), ".deskhand-*"))
		if got := folderOf(t, path); !slices.Equal(got, crash.want) || len(hidden) > 0 {
			t.Errorf("a crash %s leaves %q, and %q", crash.name, got, hidden)
		}
	}
}

// savers add a line to a file in the ways that editors and loggers do.
var savers = map[string]func(path, line string) error{
	"by rename": func(path, line string) error {
		content, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path+".swp", append(content, line...), 0o644)
		}
		if err != nil {
			return err
		}
		return os.Rename(path+".swp", path)
	},
	"in place": func(path, line string) error {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(path, append(content, line...), 0o644)
	},
	"by appending": func(path, line string) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		_, err = file.WriteString(line)
		return errors.Join(err, file.Close())
	},
}

func TestNoSaveVanishesUnderBackToBackEdits(t *testing.T) {
	const saves = 400
	for name, save := range savers {
		t.Run(name, func(t *testing.T) {
			path := newFile(t, "first\n")
			acknowledged := make(chan []string)
			go func() {
				var lines []string
				for i := range saves {
					if line := fmt.Sprintf("save %d\n", i); save(path, line) == nil {
						lines = append(lines, line)
					}
					time.Sleep(time.Duration(i%8) * 300 * time.Microsecond)
				}
				acknowledged <- lines
			}()
			var lines []string
			for lines == nil {
				select {
				case lines = <-acknowledged:
				default:
					editOnce(t, path)
				}
			}
			kept := strings.Join(folderOf(t, path), "")
			for _, line := range lines {
				if !strings.Contains(kept, line) {
					t.Errorf("%q has vanished", line)
				}
			}
		})
	}
}

func editOnce(t *testing.T, path string) {
	var set Set
	content, before, err := Read(path, MaxKeptBytes)
	if err == nil && len(content) > 0 {
		must(t, set.Write(path, before, append([]byte{'+'}, content...), 0))
		_, err = Apply(t.Context(), set.Changes(), "tag", Unjournalled)
	}
	// Windows also refuses a file that is on its way to being deleted.
	if err != nil && !errors.Is(err, ErrChanged) && !IsInUse(err) && runtime.GOOS != "windows" {
		t.Error(err)
	}
}
