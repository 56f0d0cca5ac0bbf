package netchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/host/text/patch"
	"deskhand/server/internal/state/undo"
)

// The limits of a patch, which is held in memory.
const (
	maxPatchedFileBytes = 32 << 20
	maxPatchBytes       = 256 << 20
)

// Patch gives the files' exact change as `git apply` takes it in a folder. Its notes say what it leaves out.
func Patch(ctx context.Context, images *undo.Store, files []File, folder string) (control.Patch, error) {
	parts := make([][]byte, len(files))
	problems := make([]error, len(files))
	var size atomic.Int64
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		workers.Go(func() error {
			if size.Load() <= maxPatchBytes && ctx.Err() == nil {
				parts[i], problems[i] = file.patch(ctx, images, folder)
				size.Add(int64(len(parts[i])))
			}
			return nil
		})
	}
	_ = workers.Wait() // problems has the errors
	if size.Load() > maxPatchBytes {
		return control.Patch{}, fault.Errorf(fault.TooLarge, "the patch is over %d MiB", maxPatchBytes>>20).
			WithHint("Ask for it a folder at a time, with --path.")
	}
	// Deletions come first, since a file may stand where a folder is to be, or the other way round.
	result := control.Patch{Folder: folder, Content: make([]byte, 0, size.Load())}
	for _, deletions := range []bool{true, false} {
		for i, file := range files {
			if (file.After.Kind == fschange.Absent) == deletions {
				result.Content = append(result.Content, parts[i]...)
			}
		}
	}
	for i, problem := range problems {
		if problem != nil {
			result.Notes = append(result.Notes, fmt.Sprintf("The patch leaves out %s: %v.", files[i].Path, problem))
		}
	}
	return result, ctx.Err()
}

func (f File) patch(ctx context.Context, images *undo.Store, folder string) ([]byte, error) {
	oldName, oldErr := nameIn(folder, cmp.Or(f.From, f.Path))
	newName, newErr := nameIn(folder, f.Path)
	if err := cmp.Or(oldErr, newErr); err != nil {
		return nil, err
	}
	before, after, err := f.contents(ctx, images, maxPatchedFileBytes)
	if err != nil {
		return nil, err
	}
	return patch.Write(
		patch.Side{Name: oldName, Mode: modeOf(f.Before), Content: before},
		patch.Side{Name: newName, Mode: modeOf(f.After), Content: after},
	), nil
}

func nameIn(folder, path string) (string, error) {
	name, err := filepath.Rel(folder, path)
	switch {
	case err != nil || !fspath.Within(folder, path):
		return "", errors.New("it lies outside " + folder)
	case gitdir.FolderAbove(path) != "":
		return "", errors.New("it is Git's own")
	}
	return filepath.ToSlash(name), nil
}

// FolderFor gives the folder to apply a patch in: the repository that holds all
// the files, and else the one of some folders that holds most of them.
func FolderFor(files []File, folders []string) string {
	if len(files) == 0 {
		return ""
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, file.Path, cmp.Or(file.From, file.Path))
	}
	var fullest []string
	var folder string
	for _, candidate := range folders {
		isOutside := func(path string) bool { return !fspath.Within(candidate, path) }
		within := slices.DeleteFunc(slices.Clone(paths), isOutside)
		if len(within) > len(fullest) {
			fullest, folder = within, candidate
		}
	}
	if folder == "" {
		fullest, folder = paths, fspath.CommonFolder(paths)
	}
	top, gitDir := walk.RepositoryOf(fspath.CommonFolder(fullest))
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); top == "" || err != nil { // git passes over a stray .git too
		return folder
	}
	return top
}
