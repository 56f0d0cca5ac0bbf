package fschange

import (
	"path/filepath"
	"slices"
)

// Stale lists the paths that are not as the changes expect to find them.
func Stale(changes []Change) ([]string, error) {
	var stale []string
	var planned overlay
	expect := func(path string, expected State) error {
		if _, decided := planned.at(path); decided {
			return nil
		}
		ok, err := isInState(path, expected)
		if err == nil && !ok {
			stale = append(stale, path)
		}
		return err
	}
	for _, change := range changes {
		if change.From != "" {
			if err := expect(change.From, change.After); err != nil {
				return nil, err
			}
			// Where only the case differs, this frees the destination too.
			planned.add(Change{Path: change.From})
		}
		if state, _ := Stat(change.Path); change.Appends && state.Kind == File {
			continue // an append works whatever the file holds by now
		}
		if err := expect(change.Path, change.Before); err != nil {
			return nil, err
		}
		if change.Before.Kind == Dir && !change.Trash {
			// Its entries came earlier in the list; any other is new.
			names, _ := readNames(change.Path, 0)
			for _, name := range names {
				path := filepath.Join(change.Path, name)
				if _, decided := planned.at(path); !decided {
					stale = append(stale, path)
				}
			}
		}
		planned.add(change)
	}
	return stale, nil
}

// isInState reports whether path is in a state. It hashes the file only if the size matches.
func isInState(path string, expected State) (bool, error) {
	state, err := Stat(path)
	if err == nil && expected.SHA256 != "" && state.Size == expected.Size {
		state, err = withDetails(path, state)
	}
	return state.Matches(expected), err
}

// WithoutExistingFolders drops the making of folders that are there by now:
// a parent that another call made first is no reason to fail.
func WithoutExistingFolders(changes []Change) []Change {
	var planned overlay
	return slices.DeleteFunc(slices.Clone(changes), func(change Change) bool {
		if _, decided := planned.at(change.Path); change.MakesPlainFolder() && !decided {
			if state, _ := Stat(change.Path); state.Kind == Dir {
				return true
			}
		}
		planned.add(change)
		return false
	})
}
