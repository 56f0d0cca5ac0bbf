package reversal

import (
	"path/filepath"
	"slices"
	"time"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

// stepContext is what taking back one change needs to know of its step.
type stepContext struct {
	*journal.Step
	databases map[string]bool // files that make sense only together
}

func (r *reverser) takeBackStep(step journal.Step) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	step, err := r.withoutGoneRepositories(step)
	if err != nil {
		return err
	}
	afterMoves, beforeMoves := splitAtMoves(step)
	if err := r.stepBackInGit(step.OperationID, afterMoves); err != nil {
		return err
	}
	if err := r.takeBackGitIn(step.Changes); err != nil {
		return err
	}
	changes, notes := withoutLeft(step.Changes)
	r.notes = append(r.notes, notes...)
	changes, err = r.withoutOccupiedRepositories(changes, step.OperationID)
	if err != nil {
		return err
	}
	in := stepContext{Step: &step, databases: liveDatabases(changes)}
	for _, change := range slices.Backward(changes) {
		if err := r.takeBack(in, change); err != nil {
			return err
		}
	}
	return r.stepBackInGit(step.OperationID, beforeMoves)
}

func (r *reverser) takeBack(in stepContext, change fschange.Change) error {
	switch {
	case change.Doubt == fschange.GitInternal:
		return nil
	case change.Doubt == fschange.GitData:
		return r.restoreGitData(change)
	case change.Trash:
		r.note("%s is in the system's trash; restore it from there.", change.Path)
		return nil
	case !change.Restorable():
		r.note("%s was %s, and does not come back.", change.Path, fschange.Special.Noun())
		return nil
	case change.From != "":
		return r.moveBack(in, change)
	}
	n, err := r.touch(in, change)
	if err != nil {
		return err
	}
	if err := n.observe(); err != nil {
		return err
	}
	if change.Doubt == fschange.Older && !change.Removes() && n.state().Matches(change.After) {
		if err := r.setAside(change.Path, in.StartedAt); err != nil {
			return err
		}
		change.After, change.Doubt = fschange.State{}, ""
		return r.takeBack(in, change)
	}
	return r.extendSpan(in, n, change)
}

// touch gives the node at a change's path, and notes on it what the step means for it.
func (r *reverser) touch(in stepContext, change fschange.Change) (*node, error) {
	n, err := r.tree.at(change.Path)
	if err != nil {
		return nil, err
	}
	if last := len(n.operations) - 1; last < 0 || n.operations[last] != in.OperationID {
		n.operations = append(n.operations, in.OperationID)
	}
	if in.Source == journal.WhileJobRan || change.Doubt == fschange.Late {
		n.holdFor(unsure)
	} else if change.Doubt == fschange.Anothers {
		n.holdFor(anothers)
	}
	n.recycles = n.recycles || in.Source != journal.Planned
	n.gitRole = ""
	return n, nil
}

func (r *reverser) extendSpan(in stepContext, n *node, change fschange.Change) error {
	isUncertain := in.State == opstate.Uncertain
	if n.span != nil && (isUncertain || !n.state().Matches(change.After)) {
		if err := r.settle(n); err != nil {
			return err
		}
	}
	current := n.state()
	if n.span == nil {
		n.span = &span{left: change.After, onlyAppends: true, isIgnored: true}
	}
	if isUncertain && isFileOrAbsent(current) && isFileOrAbsent(change.Before) {
		n.span.left = current
	}
	s := n.span
	s.wanted.state = stateBefore(change, current)
	if !change.Appends {
		s.wanted.image, s.onlyAppends = change.Before.SHA256, false
	}
	s.isIgnored = s.isIgnored && change.Doubt == fschange.Ignored && !in.databases[change.Path] &&
		!r.chosen.names(change.Path)
	if change.Before.Kind == fschange.Absent {
		n.wasRemade = true
	} else if change.Removes() {
		n.name = filepath.Base(change.Path) // it may have had another case
	}
	return nil
}

// stateBefore is the state that a change found, but for what the change left alone.
func stateBefore(change fschange.Change, current fschange.State) fschange.State {
	before := change.Before
	if before.Kind != fschange.File || current.Kind != fschange.File || change.After.Kind != fschange.File {
		return before
	}
	if change.After.Mode == 0 || change.After.Mode == before.Mode {
		// Any difference in these is later work.
		before.Mode, before.Owner, before.Attributes = current.Mode, current.Owner, current.Attributes
	}
	if change.After.Mode == 0 {
		before.Extended = current.Extended // an edit keeps them, and so does its undo
	}
	return before
}

func isFileOrAbsent(state fschange.State) bool {
	return state.Kind == fschange.File || state.Kind == fschange.Absent
}

// setAside makes way for what a file displaced, without removing that file.
func (r *reverser) setAside(path string, at time.Time) error {
	beside := fschange.BesideName(path, at)
	r.note("The file at %s seems older than the command, so it is kept beside it as %s.", path, filepath.Base(beside))
	return r.tree.move(path, beside)
}

// moveBack takes what others have done to the entry along with it.
func (r *reverser) moveBack(in stepContext, change fschange.Change) error {
	moved, err := r.touch(in, change)
	if err != nil {
		return err
	}
	occupant, err := r.tree.at(change.From)
	if err != nil {
		return err
	}
	isTaken := occupant != moved && occupant.state().Kind != fschange.Absent
	isGone := moved.state().Kind == fschange.Absent
	switch {
	case isTaken && in.State == opstate.Uncertain: // it was never moved
		return nil
	case isGone && occupant.state().Kind == change.After.Kind: // it is back already
		return nil
	case isTaken:
		occupant.holdFor(conflicting)
		moved.holdFor(conflicting)
	case moved.state().Kind != change.After.Kind:
		// The earlier steps go on from what should be there, and all of it is left in the end.
		moved.span, moved.actual, moved.isObserved = nil, version{state: change.After}, true
		moved.holdFor(conflicting)
	}
	return r.tree.move(change.Path, change.From)
}
