package netchange

import (
	"context"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/undo"
)

// OwnWork is what a task has made, and so may delete without the user losing anything older.
type OwnWork struct {
	// These four are by fspath.Key.
	first   map[string]fschange.State // of each file before the task changed it
	files   map[string]File
	folders map[string]bool
	doubts  map[string]fschange.Doubt // of the change that last made each path

	commits map[string]bool // stashes too
}

// OwnWorkOf follows a task's steps.
func OwnWorkOf(ctx context.Context, images *undo.Store, oldestFirst []journal.Step) OwnWork {
	work := OwnWork{
		files: map[string]File{}, folders: map[string]bool{}, doubts: map[string]fschange.Doubt{},
		first: map[string]fschange.State{}, commits: map[string]bool{},
	}
	for _, file := range Of(ctx, images, oldestFirst) {
		work.files[fspath.Key(file.Path)] = file
	}
	for _, step := range oldestFirst {
		if step.State != opstate.Done {
			continue
		}
		for _, change := range step.FileChanges() {
			work.addChange(change)
		}
		if len(step.Undoes) > 0 { // the commits and stashes that it brings back may be the user's
			continue
		}
		for _, repository := range step.Git {
			work.addRepository(repository)
		}
	}
	return work
}

func (w OwnWork) addChange(change fschange.Change) {
	key := fspath.Key(change.Path)
	if _, isKnown := w.first[key]; !isKnown {
		w.first[key] = change.Before
	}
	switch {
	case change.From != "":
		w.doubts[key] = w.doubts[fspath.Key(change.From)]
	case change.Before.Kind == fschange.Dir:
		w.addFolder(change.Path, false)
	case change.After.Kind == fschange.Dir:
		w.addFolder(change.Path, change.Doubt != fschange.Older)
	case change.Before.Kind == fschange.Absent:
		w.doubts[key] = change.Doubt
	}
}

// addFolder goes by a folder's first change, since one that an undo has brought back is not new.
func (w OwnWork) addFolder(path string, isNew bool) {
	if _, isKnown := w.folders[fspath.Key(path)]; !isKnown {
		w.folders[fspath.Key(path)] = isNew
	}
}

func (w OwnWork) addRepository(repository gitdir.Change) {
	if repository.Made != "" {
		w.addFolder(repository.Dir, true)
	}
	for _, commit := range repository.Commits {
		w.commits[commit.Hash] = w.commits[commit.Hash] || !commit.Gone
	}
	for _, hash := range repository.NewStashes() {
		w.commits[hash] = true
	}
}

// MadeFile reports whether the file at a path is new. One that appeared during a job may be the user's, unless
// git ignores it, and one that was brought in from elsewhere may be the only copy.
func (w OwnWork) MadeFile(path string) bool {
	file, isChanged := w.files[fspath.Key(path)]
	doubt := w.doubts[fspath.Key(path)]
	isNew := isChanged && file.From == "" && file.Before.Kind == fschange.Absent
	return isNew && doubt != fschange.Older && (!file.Unsure || doubt == fschange.Ignored)
}

// MadeFolder reports whether the folder at a path is new. It says nothing of what lies in it.
func (w OwnWork) MadeFolder(path string) bool { return w.folders[fspath.Key(path)] }

// MadeCommit reports whether a commit or a stash is the task's.
func (w OwnWork) MadeCommit(hash string) bool { return w.commits[hash] }

// AtStart gives the state of a path before the task first changed it, if it has.
func (w OwnWork) AtStart(path string) (_ fschange.State, isChanged bool) {
	state, isChanged := w.first[fspath.Key(path)]
	return state, isChanged
}

// Found gives the hash of what a file held before the task changed it, or "" if someone else has changed it too.
func (w OwnWork) Found(path string) (sha256 string) {
	file, isChanged := w.files[fspath.Key(path)]
	if !isChanged || file.Unsure || file.From != "" {
		return ""
	}
	if now, err := fschange.Observe(path); err != nil || !now.Matches(file.After) {
		return ""
	}
	return file.Before.SHA256
}
