package command

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/shells"
)

// privateTemp is the sandbox's own, but for the folders in it that were opened to the client.
const privateTemp = "/tmp"

// visibleDisk shows only what the client could list unasked, so that no plan tells of anything else.
type visibleDisk struct{ call tool.Call }

// ReadDir implements shells.DeletionDisk.
func (v visibleDisk) ReadDir(spelled string) ([]fs.DirEntry, error) {
	path, err := fspath.Resolve(spelled, fspath.Options{})
	if err != nil || !v.call.Listable(path) {
		return nil, fs.ErrNotExist
	}
	return os.ReadDir(path)
}

// Lstat implements shells.DeletionDisk.
func (v visibleDisk) Lstat(spelled string) (fs.FileInfo, error) {
	path, err := resolveEntry(spelled)
	if err != nil || !v.shows(path) {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(path)
}

// shows reports whether the client may know that a resolved path is there.
func (v visibleDisk) shows(path string) bool {
	return v.call.Listable(path) || v.call.Listable(filepath.Dir(path))
}

// resolveEntry follows a final link only before a slash, as rm and find do.
func resolveEntry(spelled string) (string, error) {
	return fspath.Resolve(spelled, fspath.Options{KeepLastLink: !strings.HasSuffix(spelled, "/")})
}

// addTarget adds a path as the command spells it.
func (l *losses) addTarget(ctx context.Context, spelled string, reach shells.DeletionReach) error {
	path, err := resolveEntry(spelled)
	if err != nil || l.isPrivate(path) {
		return nil //nolint:nilerr // the command cannot reach it either
	}
	if !l.disk.shows(path) {
		l.addPath(len(l.found), "delete", path, false) // whether it is there or not, or the answer would tell
		return l.claim(path)
	}
	state, err := fschange.Stat(path)
	isFolder := state.Kind == fschange.Dir
	if err != nil || state.Kind == fschange.Absent || isFolder && reach == shells.NoFolder {
		return nil //nolint:nilerr // there is nothing that the command could delete
	}
	if isFolder && reach == shells.EmptyFolder && !isEmptyFolder(path) {
		return nil // if the command empties it first, what it held is the loss
	}
	isLoss, err := l.addTree(ctx, path, isFolder)
	if err != nil || !isLoss {
		return err
	}
	if strings.HasSuffix(spelled, "/") {
		spelled = path
	}
	return l.claim(spelled)
}

// claim puts a target under policy as delete_file does, so that a dry run asks wherever reading would.
func (l *losses) claim(path string) error {
	_, err := l.call.Path(path, tool.TakeEntry)
	return err
}

func (l *losses) isPrivate(path string) bool {
	if !fspath.Within(privateTemp, path) {
		return false
	}
	overlaps := func(folder string) bool { return fspath.Within(folder, path) || fspath.Within(path, folder) }
	isWorkspace := func(workspace control.Workspace) bool { return overlaps(workspace.Path) }
	return !slices.ContainsFunc(l.call.Client().Workspaces, isWorkspace) &&
		!slices.ContainsFunc(l.alsoWritable, overlaps)
}

func isEmptyFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}

// addTree adds an entry with all below it, and reports whether any of that is a loss.
func (l *losses) addTree(ctx context.Context, path string, isFolder bool) (isLoss bool, err error) {
	if isLoss, isJudged := l.isLoss[path]; isJudged {
		return isLoss, nil
	}
	if len(l.isLoss) > fschange.MaxEntries {
		return false, fault.Errorf(fault.TooLarge, "the command deletes over %d entries", fschange.MaxEntries).
			WithHint("Delete them in parts.")
	}
	l.isLoss[path] = false
	if isRebuildable, err := l.isRebuildable(ctx, path); isRebuildable || err != nil {
		return false, err
	}
	beforeContent := len(l.found)
	if isFolder {
		isLoss, err = l.addContent(ctx, path)
	} else {
		isLoss = !l.own.MadeFile(path)
	}
	if isLoss {
		l.addPath(beforeContent, "delete", path, isFolder)
	}
	return isLoss, err
}

// addContent counts a folder as a loss by what it holds. An empty one, or a repository's, counts by its own age.
func (l *losses) addContent(ctx context.Context, folder string) (isLoss bool, _ error) {
	if !l.call.Listable(folder) {
		return !l.own.MadeFolder(folder), nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil || len(entries) == 0 || filepath.Base(folder) == ".git" {
		return !l.own.MadeFolder(folder), nil //nolint:nilerr // a folder that cannot be read counts as a whole
	}
	for _, entry := range entries {
		holdsLoss, err := l.addTree(ctx, filepath.Join(folder, entry.Name()), entry.IsDir())
		if err != nil {
			return false, err
		}
		isLoss = isLoss || holdsLoss
	}
	return isLoss, ctx.Err()
}

// addPath adds one entry, once, at a position in the list.
func (l *losses) addPath(at int, verb, path string, isFolder bool) {
	if l.isLoss[path] {
		return
	}
	l.isLoss[path] = true
	line := verb + " " + path
	if isFolder {
		line += string(filepath.Separator)
	}
	effect := tool.Effect{Kind: tool.DeletePath, Target: path, Folder: isFolder}
	l.found = slices.Insert(l.found, at, loss{effect: effect, line: line})
}

// isRebuildable reports whether a path is such a folder, or lies in one.
func (l *losses) isRebuildable(ctx context.Context, path string) (bool, error) {
	root := tool.WorkspaceOf(l.call.Client().Workspaces, path).Path
	if root == "" {
		return false, nil
	}
	if l.rebuildable[root] == nil {
		folders, err := l.checkpoints.Rebuildable(ctx, root)
		if err != nil {
			return false, err
		}
		l.rebuildable[root] = map[string]bool{}
		for _, folder := range folders {
			l.rebuildable[root][folder] = true
		}
	}
	for ; len(path) > len(root); path = filepath.Dir(path) {
		if l.rebuildable[root][path] {
			return true, nil
		}
	}
	return false, nil
}
