package notice

import (
	"context"
	"slices"

	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/code/gitdir"
)

// putAsideByGit gives the paths that left a work tree with a switch, a pull or a stash, and that Git can give back.
// Where git fails, a path is not among them, so the user hears of it.
func putAsideByGit(ctx context.Context, changes []gitdir.Change) map[string]bool {
	aside := map[string]bool{}
	for _, change := range changes {
		repo, err := git.Open(ctx, change.Root)
		if err != nil {
			continue
		}
		for _, path := range leftWithHead(ctx, repo, change) {
			aside[path] = true
		}
		for _, stash := range change.NewStashes() {
			untracked, _ := repo.FilesIn(ctx, stash+"^3")
			added, _ := repo.DeletedBetween(ctx, stash, stash+"^")
			for _, path := range append(untracked, added...) {
				aside[path] = true
			}
		}
	}
	return aside
}

// leftWithHead leaves out what the command's own commits deleted: committing a deletion does not excuse it.
func leftWithHead(ctx context.Context, repo *git.Repo, change gitdir.Change) []string {
	before, after := change.HeadMove()
	if before == after {
		return nil
	}
	left, _ := repo.DeletedBetween(ctx, before, after)
	committed := map[string]bool{}
	for _, commit := range change.Commits {
		paths, _ := repo.DeletedBy(ctx, commit.Hash)
		for _, path := range paths {
			committed[path] = true
		}
	}
	return slices.DeleteFunc(left, func(path string) bool { return committed[path] })
}
