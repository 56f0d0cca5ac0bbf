package journal

import (
	"encoding/json"
	"slices"
	"strconv"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
)

// Names are stored quoted as in Go, since a file's or a branch's name need not be UTF-8 and JSON would mangle it.

func quote(names []*string) {
	for _, name := range names {
		if *name != "" {
			*name = strconv.Quote(*name)
		}
	}
}

func unquote(names []*string) (err error) {
	for _, name := range names {
		if *name == "" {
			continue
		}
		if *name, err = strconv.Unquote(*name); err != nil {
			return err
		}
	}
	return nil
}

// storedChange is a change as the journal stores it.
type storedChange struct {
	Path    string         `json:"path"`
	From    string         `json:"from,omitempty"`
	Before  fschange.State `json:"before,omitzero"`
	After   fschange.State `json:"after,omitzero"`
	Trash   bool           `json:"trash,omitempty"`
	Appends bool           `json:"appends,omitempty"`
	Carried []string       `json:"carried,omitempty"`
	Doubt   fschange.Doubt `json:"doubt,omitempty"`
}

func (c *storedChange) names() []*string {
	names := []*string{&c.Path, &c.From, &c.Before.Target, &c.After.Target}
	for i := range c.Carried {
		names = append(names, &c.Carried[i])
	}
	return names
}

func encodeChanges(changes []fschange.Change) (string, error) {
	stored := make([]storedChange, len(changes))
	for i, change := range changes {
		stored[i] = storedChange{
			Path: change.Path, From: change.From, Before: change.Before, After: change.After,
			Trash: change.Trash, Appends: change.Appends, Carried: slices.Clone(change.Carried), Doubt: change.Doubt,
		}
		quote(stored[i].names())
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
		if err := unquote(change.names()); err != nil {
			return nil, err
		}
		changes[i] = fschange.Change{
			Path: change.Path, From: change.From, Before: change.Before, After: change.After,
			Trash: change.Trash, Appends: change.Appends, Carried: change.Carried, Doubt: change.Doubt,
		}
	}
	return changes, nil
}

func namesInGit(changes []gitdir.Change) (names []*string) {
	for i := range changes {
		change := &changes[i]
		names = append(names, &change.Dir, &change.Root, &change.Checkout.Head, &change.Checkout.Branch)
		for j := range change.Refs {
			names = append(names, &change.Refs[j].Name, &change.Refs[j].Before, &change.Refs[j].After)
		}
		for j := range change.Indexes {
			names = append(names, &change.Indexes[j].Name)
		}
		for j := range change.Commits {
			names = append(names, &change.Commits[j].Ref)
		}
	}
	return names
}

func encodeGit(changes []gitdir.Change) (string, error) {
	if len(changes) == 0 {
		return "", nil
	}
	stored := slices.Clone(changes)
	for i, change := range stored {
		stored[i].Refs = slices.Clone(change.Refs)
		stored[i].Indexes = slices.Clone(change.Indexes)
		stored[i].Commits = slices.Clone(change.Commits)
	}
	quote(namesInGit(stored))
	encoded, err := json.Marshal(stored)
	return string(encoded), err
}

func decodeGit(encoded string) (changes []gitdir.Change, _ error) {
	if encoded == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(encoded), &changes); err != nil {
		return nil, err
	}
	return changes, unquote(namesInGit(changes))
}
