package cli

import (
	"path/filepath"
	"slices"

	"deskhand/server/control"
)

// offerUnsure asks about each file that may be the user's own work, and gives the paths to take back.
// A folder goes with the files in it.
func (c *cli) offerUnsure(files []control.ChangedFile) map[string]bool {
	isUnsure := func(file control.ChangedFile) bool { return file.Left == control.LeftUnsure }
	holdsUnsure := foldersAbove(files, isUnsure)
	accepted := map[string]bool{}
	var takesAll bool
	for _, file := range files {
		if !isUnsure(file) || holdsUnsure[file.Path] {
			continue
		}
		if takesAll {
			accepted[file.Path] = true
			continue
		}
		switch c.ask("Perhaps your own work: " + file.Change + ". Take it back too? [y/N/all/none]") {
		case "y", "yes":
			accepted[file.Path] = true
		case "all":
			accepted[file.Path] = true
			takesAll = true
		case "none":
			return accepted
		}
	}
	return accepted
}

// pathsWith names all that a plan takes back and the accepted files too, and gives the files that stay left.
// It names no folder that holds one of those, since a folder stands for all in it.
func pathsWith(files []control.ChangedFile, accepted map[string]bool) (paths []string, left []control.ChangedFile) {
	holdsUnsure := foldersAbove(files, func(file control.ChangedFile) bool { return file.Left == control.LeftUnsure })
	stays := func(file control.ChangedFile) bool {
		if file.Left == control.LeftUnsure {
			return !accepted[file.Path] && !holdsUnsure[file.Path]
		}
		return file.Left != ""
	}
	holdsLeft := foldersAbove(files, stays)
	for _, file := range files {
		if !stays(file) && !holdsLeft[file.Path] {
			paths = append(paths, file.Path)
		} else if file.Left != "" {
			left = append(left, file)
		}
	}
	return paths, left
}

// foldersAbove gives all the folders that hold one of the matching files.
func foldersAbove(files []control.ChangedFile, matches func(control.ChangedFile) bool) map[string]bool {
	folders := map[string]bool{}
	for _, file := range files {
		if !matches(file) {
			continue
		}
		for folder := filepath.Dir(file.Path); !folders[folder]; folder = filepath.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

// withoutPathsOf drops the files whose paths are among the others'.
func withoutPathsOf(files, others []control.ChangedFile) []control.ChangedFile {
	isListed := map[string]bool{}
	for _, other := range others {
		isListed[other.Path] = true
	}
	return slices.DeleteFunc(files, func(file control.ChangedFile) bool { return isListed[file.Path] })
}
