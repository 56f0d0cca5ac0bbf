package fschange

import (
	"path/filepath"

	"deskhand/server/internal/host/fs/fspath"
)

// overlay is what changes that are not made yet will leave on the disk.
type overlay struct {
	states map[string]State // by fspath.Key
	moved  map[string]bool  // folders that arrive with their entries
}

func (o *overlay) add(change Change) {
	if o.states == nil {
		o.states, o.moved = map[string]State{}, map[string]bool{}
	}
	if change.From != "" {
		o.states[fspath.Key(change.From)] = State{}
	}
	key := fspath.Key(change.Path)
	o.states[key], o.moved[key] = change.After, change.From != ""
}

// at returns the state of path, if the changes decide it. Below a path that
// they make or remove there is nothing else, whatever the disk shows there now.
func (o *overlay) at(path string) (state State, decided bool) {
	key := fspath.Key(path)
	state, decided = o.states[key]
	if decided || len(o.states) == 0 {
		return state, decided
	}
	for parent := filepath.Dir(key); parent != key; key, parent = parent, filepath.Dir(parent) {
		if _, ok := o.states[parent]; ok {
			return State{}, !o.moved[parent]
		}
	}
	return State{}, false
}
