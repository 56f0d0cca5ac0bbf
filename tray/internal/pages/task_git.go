//go:build !headless

package pages

import (
	"path/filepath"

	"fyne.io/fyne/v2"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// taskGit lists the commits of a task, and what else it did to each repository.
type taskGit struct {
	window        *Window
	lines         []listLine
	list          lineList
	card, nothing fyne.CanvasObject
}

func newTaskGit(w *Window) *taskGit {
	g := &taskGit{
		window:  w,
		nothing: blankCard("Nothing differs in Git", "Commits, branches, tags and the stash are as before this task."),
	}
	g.list = newLineList(lineStyle{height: 24, lead: look.Style{Mono: true}, leadWidth: 88},
		func() int { return len(g.lines) },
		func(index int) listLine { return g.lines[index] },
		func(int) {})
	g.card = listCard(g.list.List)
	return g
}

func (g *taskGit) content() fyne.CanvasObject {
	if len(g.lines) == 0 {
		return g.nothing
	}
	return g.card
}

func (g *taskGit) set(review control.TaskReview) {
	g.lines = nil
	for _, repository := range review.Repositories {
		if len(review.Repositories) > 1 {
			name := g.window.shortPath(filepath.Dir(repository.Path), nil)
			g.lines = append(g.lines, listLine{lead: "repository", text: name, isPath: true, colour: look.Accent})
		}
		for _, commit := range repository.Commits {
			shortHash := commit.Hash[:min(len(commit.Hash), 8)]
			line := listLine{lead: shortHash, leadColour: look.Accent, text: commit.Subject}
			if commit.Pushed {
				line.tail, line.tailColour = "pushed", look.Caution
			}
			g.lines = append(g.lines, line)
		}
		lead := "changes"
		for _, change := range repository.Changes {
			g.lines = append(g.lines, listLine{lead: lead, text: control.Capital(change), colour: look.Muted})
			lead = ""
		}
	}
	g.list.Refresh()
}
