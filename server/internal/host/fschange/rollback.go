package fschange

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fspath"
)

// Rollback takes back those of the changes that the disk shows as made, last
// first, and removes the temporary files of tag. image gives a file's content
// by its hash. It leaves alone, and returns, each path that is in neither of
// its two states.
func Rollback(changes []Change, tag string, image func(sha256 string) Content) (foreign []string, err error) {
	var taken []Change
	var failures []error
	for _, change := range slices.Backward(changes) {
		back := change.Inverse()
		if back.From == "" && back.After.Kind == File {
			back.Content = image(back.After.SHA256)
		}
		switch change.progress(tag) {
		case notMade:
			continue
		case unknown:
			foreign = append(foreign, change.Path)
			continue
		case torn:
			back.Before, _ = Stat(change.Path)
		case made:
		}
		if change.Trash || back.Before.Kind == Dir && !isEmptyDir(back.Path) {
			continue // what is in the trash, or in a new folder, is safe there
		}
		// Another tag: the first one's staged copy marks a file as torn until
		// it is whole again.
		removeTemp(change.Path, tag+"-back")
		if err := back.apply(tag + "-back"); err != nil {
			failures = append(failures, err)
			continue
		}
		removeTemp(change.Path, tag)
		taken = append(taken, back)
	}
	return foreign, errors.Join(append(failures, settle(taken))...)
}

// Sweep removes the temporary files that a crash left beside the changes.
func Sweep(changes []Change, tag string) {
	for _, change := range changes {
		if change.After.Kind == File && change.From == "" {
			removeTemp(change.Path, tag)
		}
	}
}

func removeTemp(beside, tag string) {
	_ = inParent(beside, func(dir *fspath.Dir, _ string) error { return os.Remove(dir.Entry(tempName(tag))) })
}

type progress int

const (
	notMade progress = iota
	made
	torn
	unknown
)

// progress reads from the disk how far a change got. Later changes have been
// taken back by then, so its paths are as it, or an earlier one, left them.
func (c Change) progress(tag string) progress {
	if c.From != "" {
		return c.renameProgress()
	}
	if untouched, _ := isIn(c.Path, c.Before); untouched && (c.Before.Kind != File || !c.modeWasSet()) {
		removeTemp(c.Path, tag)
		return notMade
	}
	if done, _ := isIn(c.Path, c.After); done {
		return made
	}
	if c.Before.Kind == File && c.After.Kind == File {
		staged, _ := isIn(filepath.Join(filepath.Dir(c.Path), tempName(tag)), State{Kind: File, Size: c.After.Size, SHA256: c.After.SHA256})
		if staged && writtenInPlace(c.Path) {
			return torn
		}
	}
	removeTemp(c.Path, tag)
	return unknown
}

// modeWasSet tells a change of mode alone, made, from one not made.
func (c Change) modeWasSet() bool {
	state, _ := Stat(c.Path)
	return c.Before.Matches(c.After) && state.Mode&fs.ModePerm != c.Before.Mode&fs.ModePerm
}

func (c Change) renameProgress() progress {
	if fspath.Same(c.From, c.Path) {
		return made // only the case differs, so taking it back is harmless
	}
	if source, _ := Stat(c.From); source.Kind != Absent {
		return notMade
	}
	if arrived, _ := isIn(c.Path, c.After); arrived {
		return made
	}
	return unknown
}
