//go:build !headless

package tray

import (
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/prompt"
)

// recovery asks about operations whose outcome a crash left unknown.
type recovery struct {
	ui        *ui
	window    *prompt.Window
	uncertain []control.Uncertain
	postponed map[string]bool // by operation, until asked for or the next start
}

func newRecovery(u *ui) *recovery {
	r := &recovery{ui: u, window: prompt.New(u.app, "Deskhand: uncertain operation"), postponed: map[string]bool{}}
	u.on(watch(u.link, (*control.Client).Uncertain, r.setUncertain), control.EventRecovery)
	return r
}

func (r *recovery) setUncertain(uncertain []control.Uncertain) {
	r.uncertain = uncertain
	r.ui.redraw()
	due := slices.DeleteFunc(slices.Clone(uncertain), func(operation control.Uncertain) bool {
		return r.postponed[operation.OperationID]
	})
	if len(due) == 0 {
		r.window.Close()
		return
	}
	if id := due[0].OperationID; r.window.Showing() != id {
		later := func() {
			r.postponed[id] = true
			r.setUncertain(r.uncertain)
		}
		r.window.Ask(uncertainQuestion(due[0], func(resolution control.Resolution) {
			go r.settle(id, resolution)
		}, later))
	}
	r.window.SetBadge(queueBadge(len(due)))
}

// review asks again about those that were put off.
func (r *recovery) review() {
	clear(r.postponed)
	r.setUncertain(r.uncertain)
	r.window.Raise()
}

func uncertainQuestion(operation control.Uncertain, answer func(control.Resolution), later func()) prompt.Question {
	settle := func(label string, key fyne.KeyName, resolution control.Resolution) prompt.Choice {
		return prompt.Choice{Label: label, Key: key, Choose: func(prompt.Input) { answer(resolution) }}
	}
	question := prompt.Question{
		ID: operation.OperationID, Who: operation.Client, Title: operation.Summary,
		Verb: "tried " + operation.Tool + " on " + operation.StartedAt.Local().Format(time.Stamp),
		Facts: []prompt.Facts{
			{
				Icon:   theme.WarningIcon(),
				Colour: look.Caution,
				Texts:  []string{"Deskhand stopped in the middle of this, and cannot tell whether it took effect."},
			},
			{Colour: look.Muted, Texts: []string{"Nothing is run again, whatever you answer."}},
		},
		Sections: []listing.Section{listing.List("Evidence", operation.Evidence)},
		Dismiss:  prompt.Choice{Label: "Later", Choose: func(prompt.Input) { later() }},
	}
	if operation.CanUndo {
		question.Terms = []prompt.Facts{
			{
				Icon:   theme.ContentUndoIcon(),
				Colour: look.Muted,
				Texts:  []string{"“Undo it” will " + operation.UndoOutcome + "."},
			},
		}
		question.Choices = []prompt.Choice{settle("Undo it", fyne.KeyU, control.UndoIt)}
	}
	question.Choices = append(question.Choices,
		settle("It did not happen", fyne.KeyN, control.DidNotOccur),
		settle("It happened", fyne.KeyY, control.Happened))
	return question
}

func (r *recovery) settle(id string, resolution control.Resolution) {
	if err := r.ui.client.Settle(r.ui.ctx, id, resolution); err != nil {
		r.ui.do(func() {
			if r.window.Showing() == id {
				r.window.SetNotice("That did not work: " + err.Error())
			}
		})
	}
}
