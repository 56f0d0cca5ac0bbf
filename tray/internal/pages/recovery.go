//go:build !headless

package tray

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

func newRecoveryPage(u *ui) *page {
	uncertain := container.NewStack()
	draw := showing(uncertain, u.drawUncertain)
	span := 0
	spans := []time.Duration{10 * time.Minute, time.Hour, 24 * time.Hour}
	return &page{
		subtitle: "Settle what a crash cut short, and take back what agents did.",
		content: sheet(
			section("Interrupted operations", "", uncertain),
			section("Undo", "", card(
				entry(emblem(theme.HistoryIcon(), look.Accent), "All recent changes",
					"You see the list before anything is taken back.",
					choice(&span, func() {}, "10 minutes", "1 hour", "24 hours").Box,
					secondary("Review…", func() { u.undoSince(spans[span]) })),
				entry(emblem(theme.ContentUndoIcon(), look.Accent), "One change",
					"Find it in Activity, look at its diff and press Undo.",
					secondary("Show changes", func() {
						u.window.open(activityPage)
						u.window.activity.narrow(changingCalls, time.Time{})
					}))))),
		refresh: func() {}, draw: func() { draw(u.recovery.uncertain) },
	}
}

func (u *ui) drawUncertain(operations []control.Uncertain) fyne.CanvasObject {
	if len(operations) == 0 {
		return look.Card(vacancy(look.Shield, "Nothing needs your word",
			"After a crash, Deskhand finds out from the evidence what took effect. Only what it cannot tell "+
				"appears here."))
	}
	return look.Column(gap, rowsOf(operations, func(operation control.Uncertain) fyne.CanvasObject {
		question := uncertainQuestion(operation, func(resolution control.Resolution) {
			u.act("settle it", func(ctx context.Context) error {
				return u.client.Settle(ctx, operation.OperationID, resolution)
			})
		}, nil)
		var buttons []fyne.CanvasObject
		if operation.CanChoose {
			buttons = append(buttons, secondary("Choose files…", func() { u.undo(operation.OperationID) }))
		}
		for _, choice := range question.Choices {
			buttons = append(buttons, secondary(choice.Label, choice.Press))
		}
		const most = 8
		evidence := look.Column(4,
			rowsOf(operation.Evidence[:min(len(operation.Evidence), most)], func(finding string) fyne.CanvasObject {
				finding = control.Clip(finding, longest)
				return look.Fact(theme.InfoIcon(), look.Muted, look.NewText(finding, look.Body))
			})...)
		if len(operation.Evidence) > most {
			evidence.Add(look.Row(0, secondary("All the evidence…", u.recovery.review)))
		}
		if operation.CanUndo {
			outcome := look.NewText(question.Terms[0].Texts[0], look.Body)
			evidence.Add(look.Fact(theme.ContentUndoIcon(), look.Muted, outcome))
		}
		return card(
			entry(emblem(theme.WarningIcon(), look.Caution), operation.Summary,
				operation.Client+" "+question.Verb), evidence,
			look.Between(nil, look.Middle(look.NewText("Nothing is run again, whatever you answer.", look.Note)),
				look.Row(8, buttons...)))
	})...)
}
