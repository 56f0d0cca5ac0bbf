package fschange

import (
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/fault"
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

// RequireHash fails unless a file has the SHA-256 that a client expects of it. An empty one expects nothing.
func RequireHash(path string, now State, expected string) error {
	isWellFormed := len(expected) == 64 && strings.Trim(strings.ToLower(expected), "0123456789abcdef") == ""
	switch {
	case expected == "" || strings.EqualFold(expected, now.SHA256):
		return nil
	case !isWellFormed:
		return fault.Errorf(fault.InvalidArgument, "%.80q is not a SHA-256", expected).
			WithHint("Pass all 64 digits of the sha256 that read_file gave.")
	case now.Kind == Absent:
		return fault.Errorf(fault.StaleFile, "%s no longer exists", path)
	}
	return fault.Errorf(fault.StaleFile, "%s has changed since it had that sha256", path).
		WithHint("Read it again, and redo the change on what it holds now.")
}
