package gitdir

import (
	"maps"
	"path"
	"strings"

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
	for _, step := range []func([]Change) error{t.planRefs, t.keepHeadsSound, t.writeRefs, t.takeBackIndexes} {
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
func (t *takingBack) keepHeadsSound(newestFirst []Change) error {
	t.Done.Checkout = newestFirst[0].Checkout
	isSwitched, err := t.Done.Checkout.IsSwitched(t.draft)
	if err != nil {
		return err
	}
	if isSwitched {
		t.stuck = append(t.stuck, path.Dir(t.Done.Checkout.Head))
	}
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
		head := t.wanted[name]
		if err := t.keepHeadSound(name, head); err != nil {
			return err
		}
		if name == t.Done.Checkout.Head && head.value != head.now {
			t.Done.Checkout.Branch = branchOf(head.value)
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
