package reversal

import (
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
)

// Choice is some paths, each with all below it. An empty one is everything.
type Choice map[string]bool

// NewChoice makes a Choice of resolved paths.
func NewChoice(paths []string) Choice {
	choice := Choice{}
	for _, path := range paths {
		choice[fspath.Key(path)] = true
	}
	return choice
}

// names reports whether a path was chosen by name, or by a folder's.
func (c Choice) names(path string) bool {
	for key, last := fspath.Key(path), ""; key != last && len(c) > 0; key, last = filepath.Dir(key), key {
		if c[key] {
			return true
		}
	}
	return false
}

// Covers reports whether a path is part of the choice.
func (c Choice) Covers(path string) bool { return len(c) == 0 || c.names(path) }

// Touches reports whether a change starts or ends within the choice, or moves a part of it.
func (c Choice) Touches(change fschange.Change) bool {
	if change.From == "" {
		return c.Covers(change.Path)
	}
	if change.After.Kind == fschange.Dir {
		for chosen := range c {
			if fspath.Within(change.Path, chosen) || fspath.Within(change.From, chosen) {
				return true
			}
		}
	}
	return c.Covers(change.Path) || c.Covers(change.From)
}

// Select keeps of a step what the choice touches.
func (c Choice) Select(step journal.Step) journal.Step {
	step.Changes = slices.DeleteFunc(slices.Clone(step.Changes), func(change fschange.Change) bool {
		return !c.Touches(change)
	})
	step.Git = slices.DeleteFunc(slices.Clone(step.Git), func(change gitdir.Change) bool {
		return !c.CoversRepository(change)
	})
	return step
}

// CoversRepository reports whether what was done to a repository is part of the choice.
func (c Choice) CoversRepository(change gitdir.Change) bool {
	return c.Covers(change.Dir) || c.Covers(PathOfRepository(change))
}

// PathOfRepository is the path by which people choose what was done to a repository.
func PathOfRepository(change gitdir.Change) string { return filepath.Join(change.Root, ".git") }
