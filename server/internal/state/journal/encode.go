package journal

import (
	"encoding/json"
	"strconv"

	"deskhand/server/internal/host/fs/fschange"
)

// storedChange is a change as the journal stores it. Paths are quoted as in
// Go, since a file name need not be UTF-8 and JSON would mangle it.
type storedChange struct {
	Path    string         `json:"path"`
	From    string         `json:"from,omitempty"`
	Before  fschange.State `json:"before,omitzero"`
	After   fschange.State `json:"after,omitzero"`
	Trash   bool           `json:"trash,omitempty"`
	Appends bool           `json:"appends,omitempty"`
	Doubt   fschange.Doubt `json:"doubt,omitempty"`
}

func (c *storedChange) names() []*string {
	return []*string{&c.Path, &c.From, &c.Before.Target, &c.After.Target}
}

func encodeChanges(changes []fschange.Change) (string, error) {
	stored := make([]storedChange, len(changes))
	for i, change := range changes {
		stored[i] = storedChange{
			Path: change.Path, From: change.From, Before: change.Before, After: change.After,
			Trash: change.Trash, Appends: change.Appends, Doubt: change.Doubt,
		}
		for _, name := range stored[i].names() {
			if *name != "" {
				*name = strconv.Quote(*name)
			}
		}
	}
	encoded, err := json.Marshal(stored)
	return string(encoded), err
}

func decodeChanges(encoded string) ([]fschange.Change, error) {
	var stored []storedChange
	if err := json.Unmarshal([]byte(encoded), &stored); err != nil {
		return nil, err
	}
	changes := make([]fschange.Change, len(stored))
	for i, change := range stored {
		for _, name := range change.names() {
			if *name == "" {
				continue
			}
			var err error
			if *name, err = strconv.Unquote(*name); err != nil {
				return nil, err
			}
		}
		changes[i] = fschange.Change{
			Path: change.Path, From: change.From, Before: change.Before, After: change.After,
			Trash: change.Trash, Appends: change.Appends, Doubt: change.Doubt,
		}
	}
	return changes, nil
}
