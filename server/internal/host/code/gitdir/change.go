package gitdir

import (
	"path"
	"slices"

	"deskhand/server/internal/host/fs/fschange"
)

// Change is what was done to one repository. The journal stores it as JSON.
type Change struct {
	// Dir is its main git folder, and Root the work tree that people know it by.
	Dir  string `json:"dir"`
	Root string `json:"root"`
	// Made is set if Dir is new. It is the folder's Digest, and all else is empty.
	Made string `json:"made,omitempty"`
	// Late says that some of it may have come after the command had ended.
	Late bool `json:"late,omitempty"`

	// IsAnothers says that it lies outside the folders of its task. It is not stored.
	IsAnothers bool `json:"-"`
	// Checkout is where it left the work tree at Root.
	Checkout Checkout `json:"checkout,omitzero"`

	Refs    []Move        `json:"refs,omitempty"`
	Indexes []IndexChange `json:"indexes,omitempty"`
	Commits []Commit      `json:"commits,omitempty"`
}

// Checkout is the branch that a work tree is on. The zero one is not known.
type Checkout struct {
	// Head names the work tree's HEAD.
	Head string `json:"head"`
	// Branch is empty if it is on none.
	Branch string `json:"branch,omitempty"`
}

// headOfTables stands in HEAD's file where the real one lies in a table.
const headOfTables = symbolicPrefix + branches + ".invalid"

// CheckoutOf reads that of the work tree with a git folder: ".", or one below worktrees.
func CheckoutOf(files Files, folder string) (Checkout, error) {
	refs := refReader{files: files}
	head := path.Join(folder, headName)
	value, err := refs.value(head)
	if value == headOfTables {
		return Checkout{}, err
	}
	return Checkout{Head: head, Branch: branchOf(value)}, err
}

// IsSwitched reports whether the work tree is on another branch now.
func (c Checkout) IsSwitched(files Files) (bool, error) {
	if c.Head == "" {
		return false, nil
	}
	refs := refReader{files: files}
	value, err := refs.value(c.Head)
	return value != "" && value != headOfTables && branchOf(value) != c.Branch, err
}

// Move is a ref going from one value to another. A missing ref has none, and
// the value of the stash is its whole log.
type Move struct {
	Name   string `json:"name"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Pushed says that a push has moved this copy of a remote's branch.
	Pushed bool `json:"pushed,omitempty"`
	// Unborn says that before, a HEAD was on a branch with no commit: this one, or this HEAD's.
	Unborn bool `json:"unborn,omitempty"`
}

// IndexChange is a change of what is staged in one work tree.
type IndexChange struct {
	Name   string       `json:"name"`
	Before IndexVersion `json:"before"`
	After  IndexVersion `json:"after"`
}

// IndexVersion is an index file, with a digest of what it stages.
type IndexVersion struct {
	State  fschange.State `json:"state,omitzero"`
	Digest string         `json:"digest"`
}

// Commit is one that was made here, as the reflog tells.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	// Ref is the branch that it went to, or else the HEAD.
	Ref string `json:"ref"`
	// Gone says that the change took it away instead, as an amend or a rewind does.
	Gone bool `json:"gone,omitempty"`
}

// IsEmpty reports whether nothing was done that counts.
func (c Change) IsEmpty() bool { return c.Made == "" && len(c.Refs) == 0 && len(c.Indexes) == 0 }

// Without leaves out some refs or indexes, and the commits that went to them.
func (c Change) Without(names map[string]bool) Change {
	c.Refs = slices.DeleteFunc(slices.Clone(c.Refs), func(move Move) bool { return names[move.Name] })
	c.Indexes = slices.DeleteFunc(slices.Clone(c.Indexes), func(index IndexChange) bool { return names[index.Name] })
	c.Commits = slices.DeleteFunc(slices.Clone(c.Commits), func(commit Commit) bool { return names[commit.Ref] })
	return c
}

// Names lists the refs and the indexes that changed.
func (c Change) Names() (names []string) {
	for _, move := range c.Refs {
		names = append(names, move.Name)
	}
	for _, index := range c.Indexes {
		names = append(names, index.Name)
	}
	return names
}
