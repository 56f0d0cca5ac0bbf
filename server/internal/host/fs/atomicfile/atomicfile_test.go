package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/testenv"
)

func resolvedTempDir(t *testing.T) string {
	dir, err := fspath.ResolveTyped(t.TempDir())
	testenv.Must(t, err)
	return dir
}

func TestWriteReplacesTheFileAndLeavesNothingBesideIt(t *testing.T) {
	dir := resolvedTempDir(t)
	path := filepath.Join(dir, "key")
	testenv.Must(t, os.WriteFile(path+".new", []byte("left by a crash, and longer"), 0o600))
	testenv.Must(t, Write(path, []byte("old")))
	testenv.Must(t, Write(path, []byte("new")))

	content, err := os.ReadFile(path)
	testenv.Must(t, err)
	entries, err := os.ReadDir(dir)
	testenv.Must(t, err)
	if string(content) != "new" || len(entries) != 1 {
		t.Errorf("the file holds %q, and the folder %v", content, entries)
	}
}

func TestAFailedWriteLeavesNoStagedFile(t *testing.T) {
	path := filepath.Join(resolvedTempDir(t), "taken")
	testenv.Must(t, os.MkdirAll(filepath.Join(path, "inside"), 0o700))
	if err := Write(path, []byte("new")); err == nil {
		t.Fatal("a folder was replaced")
	}
	if _, err := os.Stat(path + ".new"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the staged file: %v", err)
	}
}
