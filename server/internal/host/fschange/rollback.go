package fschange

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fspath"
)

// Progress is how far a list of changes got, as the disk shows it.
type Progress struct {
	// Made counts the changes, from the first, that were made.
	Made int
	// Torn says that the last of those stopped halfway through a file.
	Torn bool
	// Foreign are the paths that fit no point in the list, so that someone
	// else must have changed them. With any, Made is only the nearest fit.
	Foreign []string
}

// Survey finds the last point in the changes that fits the disk. tag is the
// one given to Apply.
func Survey(changes []Change, tag string) Progress {
	now := map[string]State{}
	misfits := map[string]string{}
	expect := func(path string, state State) {
		if key := fspath.Key(path); now[key].Matches(state) {
			delete(misfits, key)
		} else {
			misfits[key] = path
		}
	}
	for _, path := range Paths(changes) {
		state, err := Observe(path)
		if err != nil {
			state = State{Kind: Special} // what cannot be read fits nothing
		}
		now[fspath.Key(path)] = state
	}
	rewind := func(changes []Change) {
		for _, change := range slices.Backward(changes) {
			expect(change.Path, change.Before)
			if change.From != "" {
				expect(change.From, change.After)
			}
		}
	}
	rewind(changes)
	best, fewest := Progress{}, len(misfits)
	for i, change := range changes {
		if change.From != "" {
			expect(change.From, State{})
		}
		expect(change.Path, change.After)
		if _, misfit := misfits[fspath.Key(change.Path)]; misfit && len(misfits) == 1 && change.tore(tag) {
			return Progress{Made: i + 1, Torn: true}
		}
		if len(misfits) <= fewest {
			best.Made, fewest = i+1, len(misfits)
		}
	}
	rewind(changes[best.Made:])
	best.Foreign = slices.Sorted(maps.Values(misfits))
	return best
}

// tore reports whether the change was overwriting its file in place.
func (c Change) tore(tag string) bool {
	if c.Before.Kind != File || c.After.Kind != File || !writtenInPlace(c.Path) {
		return false
	}
	staged, _ := isIn(filepath.Join(filepath.Dir(c.Path), tempName(tag)), c.After)
	return staged
}

// Rollback takes back the changes that a survey found made, last first, and
// sweeps. image gives a file's content by its hash.
func Rollback(changes []Change, progress Progress, tag string, image func(sha256 string) Content) error {
	var taken []Change
	// The staged copy marks a torn file as ours, so it stays until that is whole.
	if !progress.Torn {
		Sweep(changes, tag)
	}
	for _, change := range slices.Backward(changes[:progress.Made]) {
		back := change.Inverse()
		if !change.Restorable() || back.Before.Kind == Dir && !isEmptyDir(back.Path) {
			continue // what is in the trash, or in a new folder, is safe there
		}
		if now, _ := Stat(change.Path); change.Before.Matches(change.After) && now.Mode == change.Before.Mode && now.ModTime == change.Before.ModTime {
			continue // it kept the content, so a survey cannot see that it was never made
		}
		if back.From == "" && back.After.Kind == File {
			back.Content = image(back.After.SHA256)
		}
		removeTemp(back.Path, tag+rollbackTag)
		if err := back.apply(tag+rollbackTag, Unjournalled); err != nil {
			return errors.Join(err, settle(taken))
		}
		if taken = append(taken, back); progress.Torn && len(taken) == 1 {
			Sweep(changes, tag)
		}
	}
	return settle(taken)
}

const rollbackTag = "-back"

// Sweep removes the temporary files that a crash left beside the changes.
func Sweep(changes []Change, tag string) {
	swept := map[string]bool{}
	for _, change := range changes {
		if dir := filepath.Dir(change.Path); !swept[dir] {
			swept[dir] = true
			_ = inParent(change.Path, func(dir *fspath.Dir, _ string) error {
				for slot := range maxGroup {
					_ = os.Remove(dir.Entry(tempName(slotTag(tag, slot)))) // most are not there
				}
				return os.Remove(dir.Entry(tempName(tag + rollbackTag)))
			})
		}
	}
}

func removeTemp(beside, tag string) {
	_ = inParent(beside, func(dir *fspath.Dir, _ string) error { return os.Remove(dir.Entry(tempName(tag))) })
}
