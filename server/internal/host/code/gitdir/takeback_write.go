package gitdir

import (
	"maps"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
)

func (t *takingBack) writeRefs(newestFirst []Change) error {
	removed := map[string]bool{}
	var moves []Move
	for _, name := range slices.Sorted(maps.Keys(t.wanted)) {
		plan := t.wanted[name]
		t.noteLeft(name, plan)
		if err := t.dropUnsoundLog(name, plan); err != nil {
			return err
		}
		if plan.value == plan.now {
			continue
		}
		move, err := t.moveOf(name, plan)
		if err != nil {
			return err
		}
		moves = append(moves, move)
		removed[name] = plan.value == ""
	}
	// The removals come first, since one may free the name of a folder.
	for _, removals := range []bool{true, false} {
		for _, move := range moves {
			if removed[move.Name] != removals {
				continue
			}
			if err := t.writeRef(move); err != nil {
				return err
			}
		}
	}
	t.Done.Refs = moves
	t.noteCommits(newestFirst)
	return t.unpack(removed)
}

// dropUnsoundLog keeps a deleted ref's log from coming back without it, or with entries that Git has pruned.
func (t *takingBack) dropUnsoundLog(name string, plan *refPlan) error {
	if plan.now != "" || name == stashRef {
		return nil
	}
	log, err := t.draft.Read(logOf(name))
	if err != nil || len(log) == 0 {
		return err
	}
	var ids []string
	for _, entry := range parseLog(string(log)) {
		ids = append(ids, entry.id)
	}
	if plan.value != "" && !t.draft.Lacks(ids) {
		return nil
	}
	return t.draft.Restore(logOf(name), fschange.State{})
}

// moveOf describes a ref's way back as Compare would, so that it can be taken back in turn.
func (t *takingBack) moveOf(name string, plan *refPlan) (move Move, err error) {
	move = Move{Name: name, Before: plan.now, After: plan.value}
	move.Unborn = plan.now == "" && branchOf(t.wanted[headName].now) == name
	if isHead(name) {
		move.Unborn, err = t.refs.isUnborn(plan.now)
	}
	return move, err
}

func (t *takingBack) noteLeft(name string, plan *refPlan) {
	switch {
	case plan.pushed:
		t.Pushed = append(t.Pushed, RefNoun(name))
	case plan.why == "" || plan.value == plan.first || strings.HasPrefix(name, remotes):
	case plan.value == plan.now:
		t.Left = append(t.Left, RefNoun(name)+" stays, since "+plan.why)
	default:
		t.Left = append(t.Left,
			RefNoun(name)+" goes back only to "+shortValue(plan.value)+", where someone else had moved it")
	}
}

// noteCommits lists the commits that go or come back with their refs.
func (t *takingBack) noteCommits(newestFirst []Change) {
	for i, change := range newestFirst {
		for _, commit := range slices.Backward(change.Commits) {
			plan := t.wanted[commit.Ref]
			movesItsRef := slices.ContainsFunc(change.Refs, func(move Move) bool { return move.Name == commit.Ref })
			if !movesItsRef || slices.Contains(plan.taken, i) {
				commit.Gone = !commit.Gone
				t.Done.Commits = append(t.Done.Commits, commit)
			}
		}
	}
}

func (t *takingBack) writeRef(move Move) error {
	if err := t.requireUnlocked(move.Name); err != nil {
		return err
	}
	if move.After == "" {
		if err := t.draft.Restore(logOf(move.Name), fschange.State{}); err != nil {
			return err
		}
		return t.draft.Restore(move.Name, fschange.State{})
	}
	value := move.After
	if move.Name == stashRef {
		var log string
		log, value = splitStash(move.After)
		if err := t.draft.Write(stashLog, []byte(log)); err != nil {
			return err
		}
	}
	return t.draft.Write(move.Name, []byte(value+"\n"))
}

// unpack removes refs from packed-refs, where they would show again once their own files are gone.
func (t *takingBack) unpack(removed map[string]bool) error {
	content, err := t.draft.Read(packedName)
	kept := withoutPacked(content, removed)
	if err != nil || len(kept) == len(content) {
		return err
	}
	if err := t.requireUnlocked(packedName); err != nil {
		return err
	}
	return t.draft.Write(packedName, kept)
}

func (t *takingBack) requireUnlocked(name string) error {
	lock, err := t.draft.State(name + ".lock")
	if err != nil || lock.Kind == fschange.Absent {
		return err
	}
	return fault.Errorf(fault.Busy, "git is at work in the repository: its folder has %s.lock", name).
		WithHint("Try again in a moment. If no git is running, a crash has left that file, and it can be deleted.")
}
