//go:build !headless

package pages

import (
	"context"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// The parts of a task's review. All but the last have a tab.
const (
	filesPart = iota
	gitPart
	timelinePart
	irreversiblePart
)

// taskPane shows all that one task did.
type taskPane struct {
	review control.TaskReview
	fetch  *chosenFetch[string, control.TaskReview]

	files        *taskFiles
	git          *taskGit
	timeline     *taskTimeline
	irreversible *listing.View

	part    int
	tabs    look.Segments
	warning look.Pill
	// warningButton is warning, made pressable.
	warningButton      *fyne.Container
	rewind             *button
	bar, body, content *fyne.Container
	drawBar            func(taskCounts)
}

// taskCounts is what the bar over a review shows.
type taskCounts struct {
	files, commits, operations, irreversible int
}

func newTaskPane(w *Window) *taskPane {
	p := &taskPane{
		files:        newTaskFiles(w),
		git:          newTaskGit(w),
		timeline:     newTaskTimeline(w),
		irreversible: listing.NewPlainView(),
		warning:      look.NewPill(),
		body:         container.NewStack(),
	}
	fetch := func(ctx context.Context, id string) (control.TaskReview, error) { return w.link.Client.Task(ctx, id) }
	p.fetch = newChosenFetch(w.link, fetch, p.set)
	p.drawBar = onChange(p.setCounts)
	p.tabs = look.NewSegments([]string{"Files", "Git", "Timeline"}, filesPart, p.showPart)
	p.warningButton = container.NewStack(look.Pressable(p.warning.Box, func() { p.showPart(irreversiblePart) }))
	p.rewind = primaryButton("Rewind…", func() { w.previewRewind(p.review.Task, control.TaskOperation{}) })
	p.rewind.Icon = theme.ContentUndoIcon()
	p.bar = look.Between(look.Row(8, p.tabs.Box, p.warningButton), look.Row(0), look.Row(0, p.rewind))
	p.content = look.Under(p.bar, 4, p.body)
	p.drawBar(taskCounts{})
	return p
}

// show turns to a task, or brings the one that is shown up to date.
func (p *taskPane) show(id string) {
	if id != p.review.ID {
		p.rewind.Disable() // it would still rewind the task before
	}
	p.fetch.choose(id)
}

func (p *taskPane) set(review control.TaskReview, err error) {
	p.review = review
	setEnabled(p.rewind, review.CanRewind)
	p.drawBar(taskCounts{
		files:        len(review.Files),
		commits:      review.CommitCount,
		operations:   len(review.Operations),
		irreversible: len(review.Irreversible),
	})
	if err != nil {
		look.Fill(p.body, blankCard("Could not read the task", asSentence(err.Error())))
		return
	}
	p.files.set(review)
	p.git.set(review)
	p.timeline.set(review)
	p.irreversible.Set(listing.Notes("No rewind takes these back", review.Irreversible))
	if p.part == irreversiblePart && len(review.Irreversible) == 0 {
		p.showPart(filesPart)
	}
	p.drawPart()
}

func (p *taskPane) setCounts(counts taskCounts) {
	withCount := func(label string, count int) string {
		if count == 0 {
			return label
		}
		return label + "  " + humanize.Comma(int64(count))
	}
	p.tabs.SetLabel(filesPart, withCount("Files", counts.files))
	p.tabs.SetLabel(gitPart, withCount("Git", counts.commits))
	p.tabs.SetLabel(timelinePart, withCount("Timeline", counts.operations))
	p.warning.Set(strconv.Itoa(counts.irreversible)+" cannot be taken back", look.Caution)
	p.warningButton.Hidden = counts.irreversible == 0
	p.bar.Refresh()
}

func (p *taskPane) showPart(part int) {
	p.part = part
	p.tabs.Set(part)
	p.drawPart()
}

func (p *taskPane) drawPart() {
	var content fyne.CanvasObject
	switch p.part {
	case filesPart:
		content = p.files.content()
	case gitPart:
		content = p.git.content()
	case timelinePart:
		content = p.timeline.content
	case irreversiblePart:
		content = p.irreversible
	}
	if len(p.body.Objects) == 0 || p.body.Objects[0] != content {
		look.Fill(p.body, content)
	}
}

// blankCard is an empty state for a place that is too low for a picture.
func blankCard(title, explanation string) fyne.CanvasObject {
	explanation = control.Clip(explanation, 200)
	return look.Card(look.Pad(8, 16, look.Middle(look.Column(4,
		look.NewText(title, look.Style{Bold: true, Centre: true, Wrap: true}),
		look.NewText(explanation, look.Style{Colour: look.Muted, Centre: true, Wrap: true})))))
}
