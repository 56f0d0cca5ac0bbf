package gitdir

import (
	"slices"
	"strconv"
	"strings"

	"deskhand/server/internal/host/fs/fschange"
)

// Net joins the changes of each repository into one, from the first value of each ref to its last.
func Net(oldestFirst []Change) (net []Change) {
	for _, change := range oldestFirst {
		i := slices.IndexFunc(net, func(other Change) bool { return other.Dir == change.Dir })
		if i < 0 {
			i = len(net)
			net = append(net, Change{Dir: change.Dir, Root: change.Root, Made: change.Made})
		}
		net[i].add(change)
	}
	for i := range net {
		net[i].dropUnchanged()
	}
	return slices.DeleteFunc(net, func(change Change) bool { return change.IsEmpty() && len(change.Commits) == 0 })
}

func (c *Change) add(later Change) {
	known := make(map[string]int, len(c.Refs))
	for i, move := range c.Refs {
		known[move.Name] = i
	}
	for _, move := range later.Refs {
		i, isKnown := known[move.Name]
		if !isKnown {
			c.Refs = append(c.Refs, move)
			continue
		}
		c.Refs[i].After = move.After
		c.Refs[i].Pushed = c.Refs[i].Pushed || move.Pushed
	}
	for _, index := range later.Indexes {
		i := slices.IndexFunc(c.Indexes, func(other IndexChange) bool { return other.Name == index.Name })
		if i < 0 {
			c.Indexes = append(c.Indexes, index)
		} else {
			c.Indexes[i].After = index.After
		}
	}
	for _, commit := range later.Commits {
		count := len(c.Commits)
		c.Commits = slices.DeleteFunc(c.Commits, func(other Commit) bool { return other.Hash == commit.Hash })
		cancelsOut := len(c.Commits) < count
		if !cancelsOut {
			c.Commits = append(c.Commits, commit)
		}
	}
}

func (c *Change) dropUnchanged() {
	c.Refs = slices.DeleteFunc(c.Refs, func(move Move) bool { return move.Before == move.After })
	c.Indexes = slices.DeleteFunc(c.Indexes, func(index IndexChange) bool {
		return index.Before.Digest == index.After.Digest
	})
}

// OnlyAsIn keeps of a change the refs, indexes and commits that some others have too.
func (c Change) OnlyAsIn(others []Change) Change {
	has := map[string]bool{}
	var isMade bool
	for _, other := range others {
		if other.Dir != c.Dir {
			continue
		}
		isMade = isMade || other.Made != ""
		for _, name := range other.Names() {
			has[name] = true
		}
		for _, commit := range other.Commits {
			has[commit.Hash] = true
		}
	}
	if !isMade {
		c.Made = ""
	}
	c.Refs = slices.DeleteFunc(c.Refs, func(move Move) bool { return !has[move.Name] })
	c.Indexes = slices.DeleteFunc(c.Indexes, func(index IndexChange) bool { return !has[index.Name] })
	c.Commits = slices.DeleteFunc(c.Commits, func(commit Commit) bool { return !has[commit.Hash] })
	return c
}

// Lines word the change for people, one line for each thing that it did.
func (c Change) Lines() (lines []string) {
	if c.Made != "" {
		lines = append(lines, "make the repository")
	}
	for _, move := range c.Refs {
		lines = append(lines, move.line())
	}
	if len(c.Indexes) > 0 {
		lines = append(lines, "change what is staged")
	}
	return lines
}

func (m Move) line() string {
	switch {
	case m.Name == stashRef:
		return stashLine(parseLog(m.Before), parseLog(m.After))
	case m.Pushed:
		return "push to " + strings.TrimPrefix(m.Name, remotes)
	case isHead(m.Name):
		return "switch from " + shortValue(m.Before) + " to " + shortValue(m.After)
	case m.Before == "":
		return "make " + RefNoun(m.Name) + " at " + shortValue(m.After)
	case m.After == "":
		return "delete " + RefNoun(m.Name) + ", at " + shortValue(m.Before)
	}
	return "move " + RefNoun(m.Name) + " from " + shortValue(m.Before) + " to " + shortValue(m.After)
}

func stashLine(before, after []logEntry) string {
	var parts []string
	add := func(verb string, entries, others []logEntry) {
		var messages []string
		for _, entry := range entries {
			if !slices.ContainsFunc(others, func(other logEntry) bool { return other.id == entry.id }) {
				messages = append(messages, strconv.Quote(entry.message))
			}
		}
		if len(messages) > 0 {
			parts = append(parts, verb+" "+fschange.Names(messages, 3))
		}
	}
	add("drop", before, after)
	add("add", after, before)
	return strings.TrimSuffix("change the stash: "+strings.Join(parts, "; "), ": ")
}

// RefNoun names a ref in a sentence.
func RefNoun(name string) string {
	if branch, isBranch := strings.CutPrefix(name, branches); isBranch {
		return "the branch " + branch
	}
	if tag, isTag := strings.CutPrefix(name, "refs/tags/"); isTag {
		return "the tag " + tag
	}
	if name == stashRef {
		return "the stash"
	}
	return strings.TrimPrefix(name, remotes)
}

func shortValue(value string) string {
	if branch := branchOf(value); branch != "" {
		return strings.TrimPrefix(strings.TrimPrefix(branch, branches), remotes)
	}
	return ShortID(value)
}

// ShortID cuts an object's id to what people read.
func ShortID(id string) string { return id[:min(len(id), 8)] }
