//go:build !headless

package pages

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

func newRecovery(w *Window) *page {
	uncertain := container.NewStack()
	draw := drawInto(uncertain, w.drawUncertain)
	span := 0
	spans := []time.Duration{10 * time.Minute, time.Hour, 24 * time.Hour}
	undoRecent := cardRow(emblem(theme.HistoryIcon(), look.Accent), "All recent changes",
		"You see the list before anything is taken back.",
		boundSegments(&span, func() {}, "10 minutes", "1 hour", "24 hours").Box,
		secondaryButton("Review…", func() { w.undoSince(spans[span]) }))
	showChanges := func() {
		w.open(activityPage)
		w.activity.showOnly(changingCalls, time.Time{})
	}
	undoOne := cardRow(emblem(theme.ContentUndoIcon(), look.Accent), "One change",
		"Find it in Activity, look at its diff and press Undo.",
		secondaryButton("Show changes", showChanges))
	undoTask := cardRow(emblem(look.Checklist, look.Accent), "One task",
		"All that an agent did for one request, commits included.",
		secondaryButton("Show tasks", w.opener(tasksPage)))
	return &page{
		subtitle: "Settle what a crash cut short, and take back what agents did.",
		content: scrollingPage(
			section("Interrupted operations", "", uncertain),
			section("Undo", "", card(undoRecent, undoTask, undoOne))),
		refresh: func() {},
		draw:    func() { draw(w.host.Uncertain()) },
	}
}

func (w *Window) drawUncertain(operations []control.Uncertain) fyne.CanvasObject {
	if len(operations) == 0 {
		return look.Card(emptyState(look.Shield, "Nothing needs your word",
			"After a crash, Deskhand finds out from the evidence what took effect. Only what it cannot tell "+
				"appears here."))
	}
	return look.Column(gap, rowsOf(operations, w.uncertainCard)...)
}

func (w *Window) uncertainCard(operation control.Uncertain) fyne.CanvasObject {
	settle := func(resolution control.Resolution) {
		w.link.Send("settle it", func(ctx context.Context) error {
			return w.link.Client.Settle(ctx, operation.OperationID, resolution)
		})
	}
	question := wording.UncertainQuestion(operation, settle, nil)
	var buttons []fyne.CanvasObject
	if operation.CanChoose {
		buttons = append(buttons, secondaryButton("Choose files…", func() { w.previewUndo(operation.OperationID) }))
	}
	for _, choice := range question.Choices {
		buttons = append(buttons, secondaryButton(choice.Label, choice.Press))
	}
	const most = 8
	evidence := look.Column(4)
	for _, finding := range operation.Evidence[:min(len(operation.Evidence), most)] {
		text := look.NewText(control.Clip(finding, maxTextLength), look.Body)
		evidence.Add(look.Fact(theme.InfoIcon(), look.Muted, text))
	}
	if len(operation.Evidence) > most {
		evidence.Add(look.Row(0, secondaryButton("All the evidence…", w.host.ReviewUncertain)))
	}
	if operation.CanUndo {
		outcome := look.NewText(question.Terms[0].Texts[0], look.Body)
		evidence.Add(look.Fact(theme.ContentUndoIcon(), look.Muted, outcome))
	}
	head := cardRow(emblem(theme.WarningIcon(), look.Caution), operation.Summary, operation.Client+" "+question.Verb)
	note := look.Middle(look.NewText("Nothing is run again, whatever you answer.", look.Note))
	return card(head, evidence, look.Between(nil, note, look.Row(8, buttons...)))
}
