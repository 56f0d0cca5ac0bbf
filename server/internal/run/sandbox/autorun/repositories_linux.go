package autorun

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/run/sandbox/survey"
)

// gitFolder is what is known of one.
type gitFolder struct {
	born time.Time
	// isNew says that a command has made it.
	isNew bool
	// refs and index show whether those have changed. They are empty if that cannot be told.
	refs, index string
	// submodules are the folders that its index names as such.
	submodules []string
}

// lookAtGit follows the repositories among some findings. isUsers says whose a change in one is.
func (g *Guard) lookAtGit(ctx context.Context, findings []survey.Finding, isUsers func(path string) bool) {
	present := map[string]bool{}
	for _, found := range findings {
		if found.Kinds.Has(survey.GitFolder) {
			present[found.Path] = true
			g.noteGitFolder(found.Path, isUsers(found.Path))
		}
	}
	maps.DeleteFunc(g.gitFolders, func(path string, _ gitFolder) bool { return !present[path] })
	for _, found := range findings {
		if filepath.Base(found.Path) == ".git" {
			g.lookAtWorkTree(ctx, filepath.Dir(found.Path), func() bool { return isUsers(found.Path) })
		}
	}
}

func (g *Guard) noteGitFolder(path string, isUsers bool) {
	known, isKnown := g.gitFolders[path]
	born := walk.Born(path)
	if isKnown && known.born.Equal(born) {
		return
	}
	g.gitFolders[path] = gitFolder{born: born, isNew: !isUsers}
	delete(g.files, filepath.Join(path, "config")) // that was another repository's
}

func (g *Guard) lookAtWorkTree(ctx context.Context, top string, isUsers func() bool) {
	_, dir := walk.RepositoryOf(top)
	folder, isWatched := g.gitFolders[dir]
	if !isWatched {
		return
	}
	common := walk.CommonGitDir(top)
	refs := stampsOf(filepath.Join(dir, "HEAD"), filepath.Join(common, "packed-refs"),
		filepath.Join(common, "refs"), filepath.Join(common, "reftable"))
	index := stampsOf(filepath.Join(dir, "index"))
	refsChanged, indexChanged := refs == "" || refs != folder.refs, index == "" || index != folder.index
	if refsChanged || indexChanged {
		repo, err := git.Open(ctx, top)
		if err != nil {
			return
		}
		if refsChanged && g.history.note(ctx, repo, isUsers) == nil {
			folder.refs = refs
		}
		if indexChanged {
			folder.index, folder.submodules = index, submodulesOf(ctx, repo)
		}
		g.gitFolders[dir] = folder
	}
	// The user's git status enters every submodule, and obeys its config, even in a rebuildable folder.
	for _, submodule := range folder.submodules {
		if _, err := os.Lstat(filepath.Join(submodule, ".git")); err == nil {
			g.index.Include(submodule)
		}
	}
}

// stampsOf changes whenever one of some files does, or an entry in one of some folders is replaced.
func stampsOf(paths ...string) string {
	all := []byte{'#'}
	isRacy := false
	for _, top := range paths {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path != top && !entry.IsDir() {
				return nil //nolint:nilerr // what is missing has no stamp
			}
			if info, err := entry.Info(); err == nil {
				stamp := walk.StampOf(info)
				all = fmt.Append(all, stamp)
				isRacy = isRacy || stamp.RacyAt(time.Now())
			}
			return nil
		})
	}
	if isRacy {
		return ""
	}
	return string(all)
}

func submodulesOf(ctx context.Context, repo *git.Repo) (paths []string) {
	listed, _ := repo.Read(ctx, "ls-files", "-z", "--stage") // git status could not read a broken index either
	for entry := range strings.SplitSeq(string(listed), "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, git.ModeSubmodule) {
			paths = append(paths, repo.Path(name))
		}
	}
	return paths
}
