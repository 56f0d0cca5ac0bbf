package gitdir

import (
	"maps"
	"path"
	"slices"
	"strings"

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

// Compare finds the refs and indexes that differ. changed names the files that may.
func Compare(before, after Files, changed []string) (change Change, _ error) {
	c := comparison{before: refReader{files: before}, after: refReader{files: after}}
	names, err := c.refsIn(changed)
	if err != nil {
		return change, err
	}
	for _, name := range names {
		move, err := c.move(name)
		if err != nil {
			return change, err
		}
		if move.Before != move.After {
			change.Refs = append(change.Refs, move)
		}
	}
	for _, name := range changed {
		folder, rest := splitWorktree(name)
		switch rest {
		case indexName:
			err = c.addIndex(&change, name)
		case logOf(headName):
			err = c.addCommits(&change, path.Join(folder, headName))
		}
		if err != nil {
			return change, err
		}
	}
	return change, nil
}

type comparison struct{ before, after refReader }

// refsIn names the refs that some files hold, and of packed-refs only those that differ there.
func (c *comparison) refsIn(changed []string) ([]string, error) {
	names := map[string]bool{}
	for _, name := range changed {
		if name == stashLog {
			name = stashRef
		}
		if isRefName(name) || isHead(name) {
			names[name] = true
		}
	}
	if slices.Contains(changed, packedName) {
		before, err := c.before.allPacked()
		if err != nil {
			return nil, err
		}
		after, err := c.after.allPacked()
		if err != nil {
			return nil, err
		}
		for _, side := range []map[string]string{before, after} {
			for name := range side {
				if before[name] != after[name] {
					names[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// valueOf is a ref's value as a Move has it.
func (r *refReader) valueOf(name string) (string, error) {
	if name != stashRef {
		return r.value(name)
	}
	log, err := r.files.Read(stashLog)
	if err != nil {
		return "", err
	}
	tip, err := r.value(stashRef)
	return joinStash(string(log), tip), err
}

func (c *comparison) move(name string) (move Move, err error) {
	move.Name = name
	if move.Before, err = c.before.valueOf(name); err != nil {
		return move, err
	}
	if move.After, err = c.after.valueOf(name); err != nil {
		return move, err
	}
	switch {
	case move.Before == move.After:
	case isHead(name):
		move.Unborn, err = c.before.isUnborn(move.Before)
	case strings.HasPrefix(name, remotes):
		var added []logEntry
		added, err = c.addedToLog(name)
		move.Pushed = slices.ContainsFunc(added, logEntry.isPush)
	case move.Before == "":
		var head string
		head, err = c.before.value(headName)
		move.Unborn = branchOf(head) == name
	}
	return move, err
}

func (c *comparison) addedToLog(ref string) ([]logEntry, error) {
	before, err := c.before.files.Read(logOf(ref))
	if err != nil {
		return nil, err
	}
	after, err := c.after.files.Read(logOf(ref))
	return addedEntries(before, after), err
}

func (c *comparison) addCommits(change *Change, head string) error {
	entries, err := c.addedToLog(head)
	if err != nil {
		return err
	}
	value, err := c.after.value(head)
	ref := branchOf(value)
	if ref == "" {
		ref = head
	}
	// Going back from the end, each switch tells which branch the entries before it went to.
	var commits []Commit
	for _, entry := range slices.Backward(entries) {
		if names, isSwitch := strings.CutPrefix(entry.message, "checkout: moving from "); isSwitch {
			from, _, _ := strings.Cut(names, " ")
			ref = branches + from
		}
		if subject := entry.subject(); subject != "" {
			commits = append(commits, Commit{Hash: entry.id, Subject: subject, Ref: ref})
		}
		if strings.HasPrefix(entry.message, "commit (amend):") {
			commits = append(commits, Commit{Hash: entry.old, Ref: ref, Gone: true})
		}
	}
	slices.Reverse(commits)
	change.Commits = append(change.Commits, commits...)
	return err
}

func (c *comparison) addIndex(change *Change, name string) (err error) {
	indexChange := IndexChange{Name: name}
	if indexChange.Before, err = versionOfIndex(c.before.files, name); err != nil {
		return err
	}
	if indexChange.After, err = versionOfIndex(c.after.files, name); err != nil {
		return err
	}
	if indexChange.Before.Digest != indexChange.After.Digest {
		change.Indexes = append(change.Indexes, indexChange)
	}
	return nil
}

func versionOfIndex(files Files, name string) (version IndexVersion, _ error) {
	idSize, err := idSizeOf(files)
	if err != nil {
		return version, err
	}
	content, err := files.Read(name)
	if err != nil {
		return version, err
	}
	version.Digest = digestOfIndex(content, idSize)
	version.State, err = files.State(name)
	return version, err
}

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
