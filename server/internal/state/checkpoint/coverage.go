package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"deskhand/server/internal/host/fs/fschange"
)

// Coverage is what a checkpoint of a workspace would leave out.
type Coverage struct {
	root        string
	rebuildable []string
	tooLarge    []string
	crowded     []string
}

// Coverage looks at a workspace as it is now, and reads no file.
func (k *Keeper) Coverage(ctx context.Context, root string) (Coverage, error) {
	w, err := k.enter(ctx, root)
	if err != nil {
		return Coverage{}, err
	}
	defer w.leave()
	found, err := k.look(ctx, w)
	if err != nil {
		return Coverage{}, err
	}
	coverage := Coverage{root: root, crowded: topFolders(found.layout.Crowded)}
	for rel, f := range found.files {
		if f.NoRoom {
			coverage.tooLarge = append(coverage.tooLarge, rel)
		}
	}
	for rel := range found.layout.Rebuildable {
		coverage.rebuildable = append(coverage.rebuildable, path.Base(rel))
	}
	slices.Sort(coverage.tooLarge)
	coverage.rebuildable = slices.Compact(slices.Sorted(slices.Values(coverage.rebuildable)))
	return coverage, nil
}

// WatchesAll reports whether every change would at least be seen.
func (c Coverage) WatchesAll() bool { return len(c.crowded) == 0 }

// String tells the user.
func (c Coverage) String() string {
	var gaps []string
	add := func(format string, names []string) {
		if len(names) > 0 {
			gaps = append(gaps, fmt.Sprintf(format, fschange.Names(names, 5)))
		}
	}
	add("%s (no room for a copy)", c.tooLarge)
	add("part of %s (too many files)", c.crowded)
	add("%s (can be rebuilt)", c.rebuildable)
	gaps = append(gaps, ".git", "anything outside it")
	return fmt.Sprintf("Changes to the files in %s can be undone. Not covered: %s.", c.root, strings.Join(gaps, "; "))
}

// topFolders names the top-level folders that hold some others.
func topFolders(folders map[string]bool) []string {
	tops := map[string]bool{}
	for rel := range folders {
		top, _, _ := strings.Cut(rel, "/")
		tops[top+"/"] = true
	}
	return slices.Sorted(maps.Keys(tops))
}
