//go:build !headless

package pages

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// taskTimeline lists the operations of a task, oldest first, beside what the chosen one changed.
type taskTimeline struct {
	window *Window
	review control.TaskReview
	chosen control.TaskOperation
	fetch  *chosenFetch[string, control.Operation]

	list        *recordList
	changes     *listing.View
	drawHead    func(timelinePoint)
	drawChanges func([]listing.Section)
	content     fyne.CanvasObject
}

type timelinePoint struct {
	control.TaskOperation
	isLast bool
}

func newTaskTimeline(w *Window) *taskTimeline {
	t := &taskTimeline{window: w, changes: listing.NewPlainView()}
	head := container.NewStack()
	t.drawHead = drawInto(head, t.head)
	t.drawChanges = onChange(func(sections []listing.Section) { t.changes.Set(sections...) })
	t.fetch = newChosenFetch(w.link, w.fetchOperation, t.showOperation)
	t.list = newRecordList(func() int { return len(t.review.Operations) }, t.record, t.choose)
	pane := look.Under(look.Inset(0, 2, 0, 0, head), 2, t.changes)
	t.content = look.Shares(gap, []float32{2, 3}, t.list.content, pane)
	return t
}

func (t *taskTimeline) set(review control.TaskReview) {
	t.review = review
	index := slices.IndexFunc(review.Operations, func(operation control.TaskOperation) bool {
		return operation.ID == t.chosen.ID
	})
	if index < 0 {
		scrollToTop(t.list.list)
	}
	if len(review.Operations) > 0 {
		t.choose(max(index, 0))
	}
}

func (t *taskTimeline) choose(index int) {
	was := t.chosen
	t.chosen = t.review.Operations[index]
	if t.chosen.ID != was.ID {
		t.drawChanges(nil)
		t.changes.ScrollKey(fyne.KeyHome)
	}
	t.drawHead(timelinePoint{t.chosen, index == len(t.review.Operations)-1})
	t.fetch.choose(t.chosen.ID)
	t.list.list.Refresh()
}

func (t *taskTimeline) showOperation(operation control.Operation, err error) {
	if err != nil {
		operation.Notes = []string{asSentence("could not read what it changed: " + err.Error())}
	}
	summary := listing.Notes("Summary", wording.ListOf(t.chosen.Summary))
	t.drawChanges(append(operationSections(t.chosen.Command, operation), summary))
}

func (t *taskTimeline) title(operation control.TaskOperation) string {
	if operation.Command != "" {
		return operation.Command
	}
	summary := cmp.Or(operation.Summary, operation.Tool)
	if len(t.review.Folders) == 1 {
		summary = strings.ReplaceAll(summary, " "+t.review.Folders[0]+separator, " ")
	}
	return t.window.withShortPaths(summary)
}

func (t *taskTimeline) record(index int) record {
	operation := t.review.Operations[index]
	row := record{
		title:  t.title(operation),
		detail: joinDots(formatTime(operation.Time), operation.Tool),
		icon:   theme.DocumentCreateIcon(),
		colour: look.Accent,
		chosen: operation.ID == t.chosen.ID,
	}
	if operation.Command != "" {
		row.icon, row.colour = look.Terminal, look.Good
	}
	switch {
	case operation.UndoneBy != "":
		row.icon, row.colour = theme.ContentUndoIcon(), look.Muted
		row.detail = joinDots(operation.Standing(), row.detail)
		row.faded = true
	case operation.Unfinished != "":
		row.detail, row.colour = joinDots(operation.Unfinished, row.detail), look.Caution
	case !operation.Changed:
		row.colour = look.Muted
	}
	return row
}

func (t *taskTimeline) head(point timelinePoint) fyne.CanvasObject {
	rewind := secondaryButton("Rewind to here…", func() {
		t.window.previewRewind(t.review.Task, point.TaskOperation)
	})
	meaning := "Takes back all that came after."
	if point.isLast {
		meaning = "Nothing came after it."
		rewind.Disable()
	} else if point.UndoneBy != "" {
		meaning = "Undone. This may bring it back."
	}
	title := look.NewLine(t.title(point.TaskOperation), look.Strong)
	words := look.Column(0, title, look.NewLine(meaning, look.Caption))
	return look.Between(nil, words, look.Row(0, rewind))
}
