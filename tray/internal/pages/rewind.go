//go:build !headless

package pages

import (
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// ShowUndoLastTask opens the window at the Tasks page, and previews the rewind of the latest task that has one.
func (w *Window) ShowUndoLastTask() {
	w.open(tasksPage)
	link.Request(w.link, "list the tasks", w.fetchTasks, func(all []control.Task) {
		index := slices.IndexFunc(all, func(task control.Task) bool { return task.CanRewind })
		if index < 0 {
			w.openModal("There is no task to undo", "No task has changes that still stand.", nil, 0, "Close")
			return
		}
		w.tasks.chosen = all[index].ID
		w.tasks.set(all)
		w.tasks.list.ScrollTo(index)
		w.previewRewind(all[index], control.TaskOperation{})
	})
}

// previewRewind asks before it rewinds a task to just after an operation or, without one, to its start.
func (w *Window) previewRewind(task control.Task, to control.TaskOperation) {
	client := w.link.Client
	point := "before " + control.Clip(task.Client, 40) + " began it, at " + formatMinute(task.StartedAt)
	if to.ID != "" {
		point = "just after “" + control.Clip(w.withShortPaths(to.Summary), 60) + "”"
	}
	dryRun := func(ctx context.Context, paths []string) (undoPlan, error) {
		rewind, err := client.RewindTask(ctx, task.ID, control.RewindRequest{To: to.ID, Paths: paths, DryRun: true})
		plan := undoPlan{files: rewind.Files, notes: rewind.Notes, fingerprint: rewind.Fingerprint}
		if err != nil || paths != nil {
			return plan, err
		}
		review, err := client.Task(ctx, task.ID)
		plan.irreversible = review.Irreversible
		return plan, err
	}
	carryOut := func(ctx context.Context, seen undoPlan) (report func(), _ error) {
		request := control.RewindRequest{To: to.ID, Paths: seen.paths, Seen: seen.fingerprint}
		rewind, err := client.RewindTask(ctx, task.ID, request)
		return func() { w.reportRewind(rewind, seen.untouched) }, err
	}
	w.pickChanges(takeBack{
		title:       "Rewind “" + control.Clip(task.Title, 70) + "”?",
		explanation: "Back to " + point + ". You can undo this.",
		verb:        "Rewind",
		folders:     task.Folders,
		dryRun:      dryRun,
		carryOut:    carryOut,
	})
}

// reportRewind says what a rewind did, and how many of the listed changes it left.
func (w *Window) reportRewind(rewind control.Rewind, left int) {
	if rewind.OperationID == "" {
		w.showToast("Nothing was changed.", look.Caution)
		return
	}
	text := "Rewound: " + pastOutcome(rewind.Files) + "."
	if left > 0 {
		text += " Left " + look.Count(left, "change") + " in place."
	}
	for _, note := range rewind.Notes {
		text += " " + note
	}
	undo := secondaryButton("Undo the rewind", func() {
		w.clearToast()
		w.sendUndo(control.UndoRequest{OperationID: rewind.OperationID}, "The rewind is undone.")
	})
	w.showToast(text, look.Good, undo)
}
