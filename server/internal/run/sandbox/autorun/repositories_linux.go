package autorun

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/run/sandbox/survey"
)

// gitFolder is what is known of one.
type gitFolder struct {
	born string
	// isNew says that a command has made it.
	isNew bool
	// refs and index show whether those have changed. They are empty if that cannot be told.
	refs, index string
	// submodules are the folders that its index names as such.
	submodules []string
}

// lookAtGit follows the repositories.
func (g *Guard) lookAtGit(ctx context.Context, at Moment) {
	findings := g.inOrder()
	present := map[string]bool{}
	for _, found := range findings {
		if found.Kinds.Has(survey.GitFolder) {
			present[found.Path] = true
			g.noteGitFolder(found.Path)
		}
	}
	maps.DeleteFunc(g.gitFolders, func(path string, _ gitFolder) bool { return !present[path] })
	refs := map[string]string{}
	for folder := range g.gitFolders {
		refs[folder] = fmt.Sprint(refStamps(folder))
	}
	for _, found := range findings {
		if filepath.Base(found.Path) == ".git" {
			g.lookAtWorkTree(ctx, filepath.Dir(found.Path), at)
		}
	}
	for folder, stamp := range refs {
		g.acquit(refsOf(folder), stamp)
	}
}

func (g *Guard) noteGitFolder(path string) {
	born := stampOf(path, survey.GitFolder)
	if g.gitFolders[path].born == born {
		return
	}
	g.gitFolders[path] = gitFolder{born: born, isNew: !g.isUsers(path, born)}
	g.acquit(path, born)
	delete(g.files, filepath.Join(path, "config")) // that was another repository's
}

func (g *Guard) lookAtWorkTree(ctx context.Context, top string, at Moment) {
	_, dir := walk.RepositoryOf(top)
	folder, isWatched := g.gitFolders[dir]
	if !isWatched {
		return
	}
	common := walk.CommonGitDir(top)
	areUsers := func() bool {
		return g.isUsers(refsOf(dir), fmt.Sprint(refStamps(dir))) && g.isUsers(refsOf(common), fmt.Sprint(refStamps(common)))
	}
	refs := settled(slices.Concat(refStamps(dir), refStamps(common)))
	index := "none"
	if info, err := os.Lstat(filepath.Join(dir, "index")); err == nil {
		index = settled([]walk.Stamp{walk.StampOf(info)})
	}
	refsChanged, indexChanged := refs == "" || refs != folder.refs, index == "" || index != folder.index
	if refsChanged || indexChanged {
		repo, err := git.Open(ctx, top)
		if err != nil {
			return
		}
		if refsChanged && g.history.note(ctx, repo, sync.OnceValue(areUsers)) == nil {
			folder.refs = refs
		}
		if indexChanged {
			folder.index, folder.submodules = index, submodulesOf(ctx, repo)
		}
		g.gitFolders[dir] = folder
	}
	for _, submodule := range folder.submodules {
		g.include(submodule, len(at.Commands) > 0)
	}
}

// include guards a submodule even in a rebuildable folder: the user's git status enters it, and obeys its config.
func (g *Guard) include(submodule string, isBlamed bool) {
	if _, err := os.Lstat(filepath.Join(submodule, ".git")); err != nil {
		return
	}
	// Nobody has watched what comes to light, so while a command runs it may all be that one's.
	for _, found := range g.index.Include(submodule) {
		g.mu.Lock()
		g.seen[found.Path] = sighting{stamp: stampOf(found.Path, found.Kinds), isBlamed: isBlamed}
		g.mu.Unlock()
	}
}

// settled names some stamps, unless one is too recent to show the next change.
func settled(stamps []walk.Stamp) string {
	if slices.ContainsFunc(stamps, func(stamp walk.Stamp) bool { return stamp.RacyAt(time.Now()) }) {
		return ""
	}
	return fmt.Sprint(stamps)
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
