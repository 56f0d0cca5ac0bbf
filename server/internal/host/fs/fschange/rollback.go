package fschange

import (
	"errors"
	"io/fs"
	"slices"

	"deskhand/server/internal/host/fs/fspath"
)

const rollbackTag = "-back"

// Rollback takes back the changes that were made, last first, and removes their
// hidden files. image gives a file's content by its hash. It returns the changes
// that it left in place, since another program has changed their paths or is
// writing to them.
func Rollback(changes []Change, progress Progress, tag string, image func(sha256 string) Content) ([]Change, error) {
	// The staged copy marks a torn file as ours, so it stays until the file is restored.
	if !progress.Torn {
		Sweep(changes, tag)
	}
	made := changes[:progress.Made]
	r := rollback{tag: tag + rollbackTag, image: image, copies: map[string]string{}, leftPaths: map[string]bool{}}
	for _, change := range made {
		if change.CopyOf != "" {
			r.copies[change.CopyOf] = change.Path
		}
	}
	for i, change := range slices.Backward(made) {
		torn := progress.Torn && i == len(made)-1
		if err := r.takeBack(change, torn); err != nil {
			return nil, errors.Join(err, finishFolders(r.undone))
		}
		if torn {
			Sweep(changes, tag)
		}
	}
	slices.Reverse(r.left)
	return r.left, finishFolders(r.undone)
}

type rollback struct {
	tag    string
	image  func(sha256 string) Content
	copies map[string]string // where a file was copied to

	undone    []Change        // the inverse changes that were made
	left      []Change        // the changes that stay in place
	leftPaths map[string]bool // their paths, by fspath.Key
}

func (r *rollback) takeBack(change Change, torn bool) error {
	back := change.Inverse()
	switch {
	case !change.Restorable():
		r.leave(change)
		return nil
	case back.Before.Kind == Dir && !isEmptyDir(back.Path):
		return nil // what lies in a new folder is safe there
	case change.showsNoTrace():
		return nil
	case r.leftPaths[fspath.Key(change.Path)], change.CopyOf != "" && r.leftPaths[fspath.Key(change.CopyOf)]:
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
		r.undone = append(r.undone, back)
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
	r.left = append(r.left, change)
	for _, path := range Paths([]Change{change}) {
		r.leftPaths[fspath.Key(path)] = true
	}
}

// showsNoTrace reports whether a change that keeps the content was never made.
// Survey compares only content, so it cannot tell.
func (c Change) showsNoTrace() bool {
	if !c.Before.Matches(c.After) {
		return false
	}
	now, _ := Stat(c.Path)
	return now.Mode == c.Before.Mode && now.ModTime == c.Before.ModTime
}
