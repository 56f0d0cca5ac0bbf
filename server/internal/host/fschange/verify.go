package fschange

import (
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fspath"
)

// Stale lists the paths that are not as the changes expect to find them.
func Stale(changes []Change) ([]string, error) {
	var stale []string
	seen := map[string]bool{}
	expect := func(path string, expected State) error {
		if seen[fspath.Key(path)] {
			return nil // an earlier change decides what is there
		}
		seen[fspath.Key(path)] = true
		ok, err := isIn(path, expected)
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
		}
		if err := expect(change.Path, change.Before); err != nil {
			return nil, err
		}
		if change.Before.Kind == Dir && !change.Trash {
			// Its entries came earlier in the list; any other is new.
			names, _ := readNames(change.Path, 0)
			for _, name := range names {
				if path := filepath.Join(change.Path, name); !seen[fspath.Key(path)] {
					stale = append(stale, path)
				}
			}
		}
	}
	return stale, nil
}

// Complete reports whether every path is as the changes would leave it.
func Complete(changes []Change) bool {
	inverse := make([]Change, 0, len(changes))
	for _, change := range slices.Backward(changes) {
		back := change.Inverse()
		back.Trash = true // a folder that was made may have been filled since
		inverse = append(inverse, back)
	}
	stale, err := Stale(inverse)
	return err == nil && len(stale) == 0
}

// isIn reports whether path is in a state, hashing it only if that decides.
func isIn(path string, expected State) (bool, error) {
	state, err := Stat(path)
	if err == nil && expected.SHA256 != "" && state.Size == expected.Size {
		state, err = hashed(path, state)
	}
	return state.Matches(expected), err
}
