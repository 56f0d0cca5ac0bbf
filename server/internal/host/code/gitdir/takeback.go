package gitdir

import (
	"maps"
	"path"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
)

// Draft is a git folder whose writes are only planned.
type Draft interface {
	Files
	Write(name string, content []byte) error
	// Restore gives a file a state whose content is kept, or removes it.
	Restore(name string, state fschange.State) error
	// Kept gives the content of such a state.
	Kept(state fschange.State) ([]byte, error)
	// Lacks reports whether any of some objects, or anything that they lead to, has been pruned.
	Lacks(ids []string) bool
}

// Outcome is what taking changes back does to a repository.
type Outcome struct {
	// Done lacks its Dir and Root.
	Done Change
	// Left says what stays as it is, and why.
	Left []string
	// Pushed names the branches of remotes that the changes pushed to.
	Pushed []string
}

// TakeBack plans the writes that take changes back. A ref that someone else
// has moved since is left, and so is what they have staged or stashed.
func TakeBack(draft Draft, newestFirst []Change) (Outcome, error) {
	t := takingBack{draft: draft, refs: refReader{files: draft}, wanted: map[string]*refPlan{}}
	for _, step := range []func([]Change) error{t.planRefs, t.keepHeadsSound, t.takeBackIndexes, t.writeRefs} {
		if err := step(newestFirst); err != nil {
			return Outcome{}, err
		}
	}
	return t.Outcome, nil
}

type takingBack struct {
	Outcome
	draft  Draft
	refs   refReader
	wanted map[string]*refPlan
	// stuck are the git folders of the work trees whose HEAD stays on another commit.
	stuck []string
}

// refPlan is where one ref goes.
type refPlan struct {
	now, value string
	// first is its value before all the changes.
	first  string
	unborn bool
	pushed bool
	// why says why it does not go all the way back.
	why string
	// taken are the indexes of the changes whose move of it is taken back.
	taken []int
}

func (p *refPlan) leave(why string) {
	p.value, p.why, p.taken = p.now, why, nil
}

func (p *refPlan) isLeft() bool { return p.why != "" && p.value == p.now && p.now != p.first }

const movedSince = "someone else has moved it since"

func (t *takingBack) planRefs(newestFirst []Change) error {
	for i, change := range newestFirst {
		for _, move := range change.Refs {
			if t.wanted[move.Name] == nil {
				now, err := t.refs.valueOf(move.Name)
				if err != nil {
					return err
				}
				t.wanted[move.Name] = &refPlan{now: now, value: now}
			}
			t.wanted[move.Name].stepBack(move, i)
		}
	}
	t.leavePruned()
	return t.leaveClashes()
}

func (p *refPlan) stepBack(move Move, change int) {
	p.first = move.Before
	p.pushed = p.pushed || move.Pushed
	switch {
	case p.pushed:
	case move.Name == stashRef:
		p.value = takeBackStash(p.value, move)
	case p.value == move.After:
		p.value, p.unborn, p.why = move.Before, move.Unborn, ""
		p.taken = append(p.taken, change)
	case p.value != move.Before:
		p.why = movedSince
	}
}

// neededIDs are the objects that a ref would point to, and does not now.
func (p *refPlan) neededIDs(name string) (ids []string) {
	switch {
	case p.value == p.now || p.value == "" || strings.HasPrefix(p.value, symbolicPrefix):
		return nil
	case name != stashRef:
		return []string{p.value}
	}
	log, tip := splitStash(p.value)
	for _, entry := range parseLog(log) {
		ids = append(ids, entry.id)
	}
	return append(ids, tip)
}

func (t *takingBack) leavePruned() {
	var all []string
	for name, plan := range t.wanted {
		all = append(all, plan.neededIDs(name)...)
	}
	if len(all) == 0 || !t.draft.Lacks(all) {
		return
	}
	for name, plan := range t.wanted {
		if ids := plan.neededIDs(name); len(ids) > 0 && t.draft.Lacks(ids) {
			plan.leave("Git has since pruned what it pointed to")
		}
	}
}

// leaveClashes leaves a deleted ref whose name is now the folder of another, or lies below another.
func (t *takingBack) leaveClashes() error {
	var returning []string
	for name, plan := range t.wanted {
		if plan.now == "" && plan.value != "" {
			returning = append(returning, name)
		}
	}
	if len(returning) == 0 {
		return nil
	}
	staying, err := t.refs.all()
	maps.DeleteFunc(staying, func(name, _ string) bool { return t.wanted[name] != nil && t.wanted[name].value == "" })
	for _, name := range returning {
		for other := range staying {
			if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
				t.wanted[name].leave("its name clashes with " + RefNoun(other))
			}
		}
	}
	return err
}

// keepHeadsSound leaves a work tree on its branch if that has moved on, and leaves none on a missing branch.
func (t *takingBack) keepHeadsSound([]Change) error {
	names, err := heads(t.draft)
	if err != nil {
		return err
	}
	for _, name := range names {
		if t.wanted[name] == nil {
			now, err := t.refs.value(name)
			if err != nil {
				return err
			}
			t.wanted[name] = &refPlan{now: now, value: now, first: now}
		}
		if err := t.keepHeadSound(name, t.wanted[name]); err != nil {
			return err
		}
	}
	return nil
}

func (t *takingBack) keepHeadSound(name string, head *refPlan) error {
	current := t.wanted[branchOf(head.now)]
	if current != nil && current.isLeft() {
		head.leave("its branch is left")
	}
	isMissing, err := t.willBeMissing(branchOf(head.value))
	if isMissing && head.value != head.now && !head.unborn {
		head.leave("the branch that it was on is gone")
	}
	final := t.wanted[branchOf(head.value)]
	if final != nil && final.value == "" && !final.unborn && !head.unborn {
		final.leave("it is checked out")
	}
	if head.isLeft() || final != nil && final.isLeft() {
		t.stuck = append(t.stuck, path.Dir(name))
	}
	return err
}

func (t *takingBack) willBeMissing(branch string) (bool, error) {
	if branch == "" {
		return false, nil
	}
	if plan := t.wanted[branch]; plan != nil {
		return plan.value == "", nil
	}
	value, err := t.refs.value(branch)
	return value == "", err
}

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
