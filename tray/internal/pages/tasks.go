//go:build !headless

package pages

import (
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// listedTasks is how many of the latest tasks the window knows of.
const listedTasks = 200

// tasks is the page that lists tasks, over all that the chosen one did.
type tasks struct {
	window *Window
	all    []control.Task
	// chosen is a task's ID. Without one, the latest task is chosen.
	chosen string

	list         lineList
	review       *taskPane
	panes, empty *fyne.Container
	content      *fyne.Container
}

func newTasks(w *Window) *page {
	t := &tasks{window: w, review: newTaskPane(w)}
	w.tasks = t
	style := lineStyle{height: 28, text: look.Strong}
	t.list = newLineList(style, func() int { return len(t.all) }, t.line, func(index int) {
		t.choose(t.all[index].ID)
	})
	t.panes = look.Above(listCard(t.list.List), t.review.content, 0.27, 10, t.listHeight)
	t.panes.Hide()
	t.empty = container.NewStack(t.invitation())
	t.empty.Hide()
	t.content = container.NewStack(t.panes, t.empty)
	return &page{
		subtitle: "Each piece of an agent's work, as one change that you can take back.",
		content:  fixedPage(t.content),
		refresh:  link.Follow(w.link, w.fetchTasks, t.set),
		events:   []control.Event{control.EventActivity, control.EventJobs},
		tick:     30 * time.Second, // for "4 min ago"
	}
}

func (w *Window) fetchTasks(ctx context.Context) ([]control.Task, error) {
	return w.link.Client.Tasks(ctx, listedTasks)
}

// listHeight fits whole rows, and a part of the next to show that there are more.
func (t *tasks) listHeight(room fyne.Size) float32 {
	const frame, glimpse = 4, 20
	all := float32(len(t.all))*t.list.rowHeight + frame
	if all <= room.Height {
		return all
	}
	rows := int((room.Height - frame - glimpse) / t.list.rowHeight)
	return float32(rows)*t.list.rowHeight + frame + glimpse
}

func (t *tasks) set(all []control.Task) {
	if !t.window.visible { // a late reply would choose a task, and the window would open on that one
		return
	}
	hadAsMany := len(all) == len(t.all)
	t.all = all
	t.panes.Hidden = len(all) == 0
	t.empty.Hidden = len(all) > 0
	if len(all) == 0 {
		t.content.Refresh()
		return
	}
	index := slices.IndexFunc(all, func(task control.Task) bool { return task.ID == t.chosen })
	if index < 0 {
		index = 0
		scrollToTop(t.list.List)
	}
	t.choose(all[index].ID)
	if !hadAsMany {
		t.content.Refresh()
	}
}

// forget makes the page open on the latest task, and show no outdated one meanwhile.
func (t *tasks) forget() {
	t.all, t.chosen = nil, ""
	t.panes.Hide()
}

func (t *tasks) choose(id string) {
	t.chosen = id
	t.review.show(id)
	t.list.Refresh()
}

func (t *tasks) line(index int) listLine {
	task := t.all[index]
	line := listLine{
		lead:   control.Clip(task.Client, 24) + "  ·",
		text:   task.Title,
		tail:   "·  " + joinDots(task.Size(), timeAgo(task.ChangedAt, time.Now())),
		chosen: task.ID == t.chosen,
	}
	if !task.CanRewind {
		line.colour = look.Muted
	}
	return line
}

func (t *tasks) invitation() fyne.CanvasObject {
	return look.Card(emptyState(look.Checklist, "No tasks yet",
		"Ask an agent to change something. All that it does for your request appears here as one diff, "+
			"which you can rewind, commits included.",
		secondaryButton("Connect a client", t.window.opener(clientsPage))))
}
