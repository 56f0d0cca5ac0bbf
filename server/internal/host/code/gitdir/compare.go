package gitdir

import (
	"maps"
	"path"
	"slices"
	"strings"
)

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
