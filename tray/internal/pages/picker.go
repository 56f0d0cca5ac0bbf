//go:build !headless

package pages

import (
	"context"
	"maps"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/tray/internal/link"
)

// takeBack is an undo or a rewind, of which the user picks the files.
type takeBack struct {
	title, explanation string
	// verb is on the button.
	verb string
	// folders shorten the paths: see shortPath.
	folders []string
	// dryRun plans it for some paths or, with none, for all that is sure. It runs in the background.
	dryRun func(ctx context.Context, paths []string) (undoPlan, error)
	// carryOut does what the user has seen, in the background. report then tells them how it went.
	carryOut func(ctx context.Context, seen undoPlan) (report func(), _ error)
}

// undoPlan is the result of a dry run.
type undoPlan struct {
	files       []control.ChangedFile
	notes       []string
	fingerprint string
	// irreversible is what no choice of paths takes back.
	irreversible []string
	// needsPaths says that it is refused as a whole, so that the files to take back must be named.
	needsPaths bool

	// The picker fills in the rest.

	paths []string
	// untouched counts the listed changes that it leaves.
	untouched int
}

// withoutMovedOn drops the rows for a part of a repository, which the notes name and nobody can tick.
func (p undoPlan) withoutMovedOn() undoPlan {
	listed := len(p.files)
	hasMovedOn := func(file control.ChangedFile) bool { return file.Left == control.LeftMovedOn }
	p.files = slices.DeleteFunc(p.files, hasMovedOn)
	p.untouched = listed - len(p.files)
	return p
}

func (p undoPlan) changesSomething() bool {
	return slices.ContainsFunc(p.files, func(file control.ChangedFile) bool { return file.Undo != control.UndoLeaves })
}

// picker is the dialog that shows a dry run, and makes another whenever a tick changes. So what the
// user confirms is always what the server has planned.
type picker struct {
	takeBack
	window *Window
	view   *pickerView
	modal  *modal

	// offer is the dry run without paths, and shown the one for the ticks.
	offer, shown undoPlan
	picked       picks
	// isPlanning says that a dry run is under way, isOutdated that the ticks have changed since it
	// began, and isSent that the user has confirmed.
	isPlanning, isOutdated, isSent bool
}

func (w *Window) pickChanges(what takeBack) {
	p := &picker{takeBack: what, window: w}
	p.dryRun = func(ctx context.Context, paths []string) (undoPlan, error) {
		plan, err := what.dryRun(ctx, paths)
		return plan.withoutMovedOn(), err
	}
	plan := func(ctx context.Context) (undoPlan, error) { return p.dryRun(ctx, nil) }
	link.Request(w.link, "plan it", plan, func(offer undoPlan) {
		p.view = newPickerView(p)
		p.setOffer(offer)
		w.openModal(what.title, what.explanation, p.view.content, p.view.dialogHeight(), "Cancel", p.view.confirm)
		p.modal = w.modal
	})
}

// setOffer keeps the ticks that the user has changed.
func (p *picker) setOffer(offer undoPlan) {
	wasOffered := offeredPicks(p.offer.files)
	picked := offeredPicks(offer.files)
	for path, on := range p.picked {
		if _, canBePicked := picked[path]; canBePicked && on != wasOffered[path] {
			picked[path] = on
		}
	}
	p.offer, p.picked = offer, picked
	p.shown = offer
	p.plan()
}

func (p *picker) toggle(path string) {
	if _, canBePicked := p.picked[path]; canBePicked && !p.isSent {
		p.picked.set(path, !p.picked[path])
		p.plan()
	}
}

func (p *picker) tickAll(on bool) {
	if p.isSent {
		return
	}
	for path := range p.picked {
		p.picked[path] = on
	}
	p.plan()
}

// plan brings shown up to date with the ticks.
func (p *picker) plan() {
	paths := p.picked.paths()
	switch {
	case p.isPlanning:
		p.isOutdated = true
	case maps.Equal(p.picked, offeredPicks(p.offer.files)) && !p.offer.needsPaths:
		p.shown = p.offer
	case len(paths) == 0: // to the server, none would mean all
		p.shown = undoPlan{}
	default:
		p.isPlanning = true
		dryRun := func(ctx context.Context) (undoPlan, error) { return p.dryRun(ctx, paths) }
		link.Attempt(p.window.link, dryRun, func(plan undoPlan, err error) {
			plan.paths = paths
			p.planned(plan, err)
		})
	}
	p.view.draw()
}

func (p *picker) planned(plan undoPlan, err error) {
	mustRepeat := p.isOutdated
	p.isPlanning, p.isOutdated = false, false
	if err != nil && !mustRepeat {
		p.shown = undoPlan{}
		p.view.draw()
		p.showProblem("Could not plan it", err)
		return
	}
	for _, file := range plan.files {
		if _, isListed := p.picked[file.Path]; isListed && isBlocked(file) { // naming it would refuse all
			p.block(file)
			mustRepeat = true
		}
	}
	if mustRepeat {
		p.plan()
		return
	}
	p.shown = plan
	p.view.draw()
}

// block notes that a file cannot be taken back after all. The offer is then no plan to confirm.
func (p *picker) block(blocked control.ChangedFile) {
	delete(p.picked, blocked.Path)
	p.offer.needsPaths = true
	for i, file := range p.offer.files {
		if file.Path == blocked.Path {
			p.offer.files[i] = blocked
		}
	}
}

func (p *picker) canConfirm() bool { return !p.isPlanning && !p.isSent && p.shown.changesSomething() }

func (p *picker) confirm() {
	seen := p.shown
	seen.untouched += p.view.untouched
	p.isSent = true
	p.view.draw()
	carryOut := func(ctx context.Context) (func(), error) { return p.carryOut(ctx, seen) }
	link.Attempt(p.window.link, carryOut, func(report func(), err error) {
		isOpen := p.window.modal == p.modal
		switch {
		case err == nil && isOpen:
			p.window.closeModal()
			report()
		case err == nil:
			report()
		case isOpen:
			p.planAfresh(err)
		default:
			p.window.Report("Could not take it back", err)
		}
	})
}

// planAfresh follows a refusal, whose usual cause is that files have changed since the dry run.
func (p *picker) planAfresh(refusal error) {
	dryRun := func(ctx context.Context) (undoPlan, error) { return p.dryRun(ctx, nil) }
	link.Attempt(p.window.link, dryRun, func(offer undoPlan, err error) {
		p.isSent = false
		if err == nil {
			p.setOffer(offer)
		}
		p.view.draw()
		if err == nil && fault.CodeOf(refusal) == fault.StaleFile && p.window.modal == p.modal {
			p.modal.showProblem("Nothing was taken back, since files have changed meanwhile. This is the new plan.")
			return
		}
		p.showProblem("Could not take it back", refusal)
	})
}

func (p *picker) showProblem(what string, err error) {
	if p.window.modal == p.modal {
		p.window.Report(what, err)
	}
}
