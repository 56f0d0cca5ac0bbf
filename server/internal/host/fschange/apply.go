package fschange

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fspath"
)

// Apply makes the changes in order and flushes them to disk. tag names its
// temporary files, so that Rollback finds them after a crash. It returns how
// many changes it began; after an error, the caller rolls those back.
func Apply(ctx context.Context, changes []Change, tag string) (begun int, err error) {
	for i, change := range changes {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		if err := change.apply(tag); err != nil {
			return i + 1, err
		}
	}
	return len(changes), settle(changes)
}

// settle dates the new folders, now that they are filled, and flushes every
// folder whose entries changed.
func settle(changes []Change) error {
	flushed := map[string]bool{}
	for _, path := range Paths(changes) {
		if parent := filepath.Dir(path); !flushed[parent] {
			flushed[parent] = true
			err := inParent(path, func(dir *fspath.Dir, _ string) error { return dir.Sync() })
			if state, _ := Stat(parent); err != nil && state.Kind == Dir {
				return err
			}
		}
	}
	for _, change := range slices.Backward(changes) {
		if change.After.Kind == Dir && change.From == "" {
			if err := inParent(change.Path, func(_ *fspath.Dir, entry string) error {
				return restoreMetadata(entry, change.After)
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Change) apply(tag string) error {
	return inParent(c.Path, func(dir *fspath.Dir, entry string) error {
		switch {
		case c.From != "":
			return inParent(c.From, func(_ *fspath.Dir, source string) error {
				return retryInUse(func() error { return renameNew(source, entry) })
			})
		case c.Trash:
			return moveToTrash(c.Path, entry)
		case c.Removes():
			return retryInUse(func() error { return os.Remove(entry) })
		case c.After.Kind == Dir:
			// Its own mode, which may forbid writing, comes once it is filled.
			return os.Mkdir(entry, creationMode(c.After, fs.ModePerm)|0o700)
		case c.After.Kind == Link:
			if err := makeLink(entry, c.After); err != nil {
				return err
			}
			return restoreMetadata(entry, c.After)
		case c.After.Kind == File:
			return c.write(entry, dir.Entry(tempName(tag)))
		}
		return fmt.Errorf("%s cannot be made", c.After.Kind.Noun())
	})
}

// inParent calls do with the folder of path held open, and a path to its
// entry that no swapped link can divert.
func inParent(path string, do func(dir *fspath.Dir, entry string) error) error {
	dir, err := fspath.OpenDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	err = do(dir, dir.Entry(filepath.Base(path)))
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	if err != nil {
		return &fs.PathError{Op: "change", Path: path, Err: err}
	}
	return nil
}

func creationMode(state State, fallback fs.FileMode) fs.FileMode {
	if state.Mode == 0 && state.ModTime == 0 {
		return fallback
	}
	return state.Mode.Perm()
}

func tempName(tag string) string { return ".deskhand-" + tag + ".tmp" }
