package fschange

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"deskhand/server/internal/host/fs/fspath"
)

const rollbackTag = "-back"

// Rollback takes back the changes that were made, last first, and sweeps. image
// gives a file's content by its hash. It returns the changes that stand, since
// another program has changed their paths or is writing to them.
func Rollback(changes []Change, progress Progress, tag string, image func(sha256 string) Content) ([]Change, error) {
	// The staged copy marks a torn file as ours, so it stays until that is whole.
	if !progress.Torn {
		Sweep(changes, tag)
	}
	made := changes[:progress.Made]
	r := rollback{tag: tag + rollbackTag, image: image, copies: map[string]string{}, standing: map[string]bool{}}
	for _, change := range made {
		if change.CopyOf != "" {
			r.copies[change.CopyOf] = change.Path
		}
	}
	for i, change := range slices.Backward(made) {
		torn := progress.Torn && i == len(made)-1
		if err := r.takeBack(change, torn); err != nil {
			return nil, errors.Join(err, settle(r.taken))
		}
		if torn {
			Sweep(changes, tag)
		}
	}
	slices.Reverse(r.stand)
	return r.stand, settle(r.taken)
}

type rollback struct {
	tag    string
	image  func(sha256 string) Content
	copies map[string]string // where a file was copied to

	taken, stand []Change
	standing     map[string]bool // the paths of stand, by fspath.Key
}

func (r *rollback) takeBack(change Change, torn bool) error {
	back := change.Inverse()
	switch {
	case !change.Restorable():
		r.leave(change)
		return nil
	case back.Before.Kind == Dir && !isEmptyDir(back.Path), change.showsNoTrace():
		return nil // what lies in a new folder is safe there
	case r.standing[fspath.Key(change.Path)], change.CopyOf != "" && r.standing[fspath.Key(change.CopyOf)]:
		r.leave(change) // its source did not come back, so this may be the only copy
		return nil
	case torn && change.Appends:
		return &fs.PathError{Op: "change", Path: change.Path, Err: errTorn}
	}
	var err error
	if torn {
		back.Before, err = Observe(change.Path)
	}
	if back.From == "" && back.After.Kind == File {
		back.Content = r.contentBefore(change)
	}
	if err == nil {
		err = back.apply(r.tag, Unjournalled)
	}
	switch {
	case err == nil:
		r.taken = append(r.taken, back)
	case !torn && (errors.Is(err, ErrChanged) || errors.Is(err, ErrSourceChanged) || IsInUse(err)):
		r.leave(change)
		return nil
	}
	return err
}

func (r *rollback) contentBefore(change Change) Content {
	copied, wasCopied := r.copies[change.Path]
	switch {
	case change.Appends:
		return Prefix(FileContent(change.Path), change.Before.Size)
	case wasCopied && change.Removes(): // a move to another drive, which may be too large to keep
		return FileContent(copied)
	}
	return r.image(change.Before.SHA256)
}

func (r *rollback) leave(change Change) {
	r.stand = append(r.stand, change)
	for _, path := range Paths([]Change{change}) {
		r.standing[fspath.Key(path)] = true
	}
}

// showsNoTrace reports whether a change that kept the content was never made,
// which a survey cannot see.
func (c Change) showsNoTrace() bool {
	if !c.Before.Matches(c.After) {
		return false
	}
	now, _ := Stat(c.Path)
	return now.Mode == c.Before.Mode && now.ModTime == c.Before.ModTime
}

// ReturnDisplaced puts back what a crash left moved aside while its own name is
// free. It comes before a Survey, which would take the gap for someone's work.
func ReturnDisplaced(changes []Change, tag string) {
	eachLeftover(changes, tag, func(_ Change, at site) {
		_ = renameNew(at.aside, at.entry) // most are not there
	})
}

// Sweep removes the hidden files that a crash left beside the changes. One that
// may hold another program's save gets a visible name instead.
func Sweep(changes []Change, tag string) {
	eachLeftover(changes, tag, func(change Change, at site) {
		for _, hidden := range []string{at.staged, at.aside} {
			if _, err := os.Lstat(hidden); err == nil {
				change.sweep(at, hidden)
			}
		}
	})
}

func (c Change) sweep(at site, hidden string) {
	if discard(hidden, c.Before, closeNow) == nil || discard(hidden, c.After, closeNow) == nil {
		return
	}
	// Until the two were swapped, the staged file held only what we wrote.
	untouched, _ := isIn(c.Path, c.Before)
	if hidden == at.staged && (c.Before.Kind != File || untouched && !c.Before.Matches(c.After)) {
		_ = os.Remove(hidden)
		return
	}
	_ = at.keepBeside(hidden) // its name tells the user
}

// eachLeftover visits the site of each change that has hidden files, and of its rollback.
func eachLeftover(changes []Change, tag string, visit func(Change, site)) {
	for _, change := range changes {
		if change.From != "" || change.Before.Kind == Dir || change.After.Kind == Dir {
			continue
		}
		for tag, change := range map[string]Change{tag: change, tag + rollbackTag: change.Inverse()} {
			_ = atSite(change.Path, tag, func(at site) error { // its folder may be gone
				visit(change, at)
				return nil
			})
		}
	}
}
