//go:build !headless

package wording

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/prompt"
)

// UncertainQuestion asks whether an operation that a crash cut short took effect. The pop-up
// and the Recovery page both show it.
func UncertainQuestion(operation control.Uncertain, answer func(control.Resolution), later func()) prompt.Question {
	settle := func(label string, key fyne.KeyName, resolution control.Resolution) prompt.Choice {
		return prompt.Choice{Label: label, Key: key, Choose: func(prompt.Input) { answer(resolution) }}
	}
	question := prompt.Question{
		ID:    operation.OperationID,
		Who:   operation.Client,
		Title: operation.Summary,
		Verb:  "tried " + operation.Tool + " on " + operation.StartedAt.Local().Format(time.Stamp),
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
