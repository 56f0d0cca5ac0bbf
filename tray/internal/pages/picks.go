//go:build !headless

package pages

import (
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
)

// picks says, for each path that can be taken back, whether it is ticked.
type picks map[string]bool

// offeredPicks ticks what is taken back if no paths are named.
func offeredPicks(files []control.ChangedFile) picks {
	offered := picks{}
	for _, file := range files {
		offered[file.Path] = file.Left == ""
	}
	for _, file := range files {
		if isBlocked(file) {
			delete(offered, file.Path)
		}
	}
	return offered
}

// isBlocked reports whether a file is left even if its path is named.
func isBlocked(file control.ChangedFile) bool {
	return file.Left == control.LeftInConflict || file.Left == control.LeftExpired
}

// set ticks a path or unticks it. As on the server, a folder stands for all in it, so
// unticking a file also unticks the folders above it.
func (p picks) set(path string, on bool) {
	within := func(folder, path string) bool { return strings.HasPrefix(path, folder+separator) }
	for other := range p {
		if other == path || within(path, other) || !on && within(other, path) {
			p[other] = on
		}
	}
}

// paths are those to name. A folder that holds something unticked is not among them, since naming
// it would take that back too.
func (p picks) paths() (paths []string) {
	holdsUnticked := map[string]bool{}
	for path, on := range p {
		for folder := filepath.Dir(path); !on && !holdsUnticked[folder]; folder = filepath.Dir(folder) {
			holdsUnticked[folder] = true
		}
	}
	for path, on := range p {
		if on && !holdsUnticked[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (p picks) countTicked() (count int) {
	for _, on := range p {
		if on {
			count++
		}
	}
	return count
}
