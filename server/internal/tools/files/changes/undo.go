// Package changes holds the tools that list file changes and take them back.
package changes

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/undo"
)

// undoTool is the tool's name, for the operator's own undo.
const undoTool = "undo_operation"

type toolset struct {
	journal   *journal.Journal
	undoStore *undo.Store
}

// Tools returns the tools.
func Tools(journal *journal.Journal, undoStore *undo.Store) []*tool.Tool {
	ts := toolset{journal, undoStore}
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: undoTool,
			Risk: control.Write,
			Core: true,
			Description: "Takes back the file changes of one of your operations: an edit, move, delete, patch, batch " +
				"or command. It never overwrites later work, and can itself be undone.",
			Keywords: "revert restore rollback recover deleted redo mistake",
			Uses: "undo, revert, reverse, take back what you just did; that edit, move or delete was a " +
				"mistake, wrong, an accident; put it back the way it was before; bring back, recover, undelete",
		}, ts.planUndo),
		tool.New(tool.Spec{
			Name: "list_changes",
			Risk: control.Read,
			Description: "Lists your operations that changed files, newest first. Use it to find the operation_id to " +
				"undo, or to see what you have done.",
			Keywords: "history recent edits log modified",
			Uses: "what have you changed, modified, edited, touched or done so far, today, in this session; " +
				"recent edits, history, recap, audit of your operations",
		}, ts.planList),
	}
}

// undoArgs are the arguments of undoTool.
type undoArgs struct {
	OperationID string   `json:"operation_id"`
	Paths       []string `json:"paths,omitempty" desc:"Restore only these files or folders. Required for a job."`
}

type undoData struct {
	UndoneOperationID string   `json:"undone_operation_id"`
	Paths             []string `json:"paths,omitempty"`
	Count             int      `json:"count"`
}

func (ts toolset) planUndo(ctx context.Context, call tool.Call, args undoArgs) (*tool.Plan, error) {
	steps, err := ts.journal.OperationOf(ctx, call.Client().Owner(), args.OperationID)
	if err != nil {
		return nil, err
	}
	target, err := undoable(steps, call.Client().User, len(args.Paths) > 0)
	if err != nil {
		return nil, err
	}
	if target.changes, err = chosen(call, target.changes, args.Paths); err != nil {
		return nil, err
	}
	if err := checkPaths(call, target.changes); err != nil {
		return nil, err
	}
	options := undo.Options{Anyway: target.uncertain, Observed: target.observed, Chosen: len(args.Paths) > 0}
	reversal, err := ts.undoStore.Reverse(ctx, target.changes, options)
	if err != nil {
		return nil, err
	}
	plan := &tool.Plan{Summary: "Undo: " + target.summary, Changes: reversal.Changes}
	if len(args.Paths) == 0 {
		plan.Undoes = args.OperationID
	}
	if target.observed && len(plan.Changes) > 0 {
		plan.Effects = []tool.Effect{
			{Kind: tool.UndoCommand, Target: commonFolder(fschange.Paths(plan.Changes)), Folder: true},
		}
		plan.Preview.Notes = []string{
			"These files changed while the command ran. Changes that you made meanwhile are taken back too.",
		}
	}
	if len(plan.Changes) > 0 {
		plan.Preview.Notes = slices.Insert(plan.Preview.Notes, 0, "This will "+reversal.Outcome()+".")
	}
	paths := slices.Compact(slices.Sorted(slices.Values(fschange.Paths(plan.Changes))))
	result := &tool.Result{
		Summary: "Undid: " + target.summary,
		Data: undoData{
			UndoneOperationID: args.OperationID,
			Paths:             paths[:min(len(paths), shownPaths)],
			Count:             len(paths),
		},
		Warnings: target.warnings,
	}
	if len(plan.Changes) == 0 {
		result.Summary = "The files were already as before: " + target.summary
	}
	if len(plan.Changes) == 0 && len(reversal.Notes) > 0 {
		result.Summary = "Nothing was taken back: " + target.summary
	}
	result.Warnings = append(result.Warnings, reversal.Notes[:min(len(reversal.Notes), shownPaths)]...)
	plan.Run = tool.Reply(result)
	return plan, nil
}

// undoTarget is what of an operation can be taken back.
type undoTarget struct {
	summary   string
	changes   []fschange.Change
	observed  bool
	uncertain bool
	warnings  []string
}

func undoable(steps []journal.Step, byUser, someChosen bool) (undoTarget, error) {
	id := steps[0].OperationID
	target := undoTarget{summary: journal.Summarize(steps)}
	// Its undo may have left some files, which can still be picked.
	picksLeft := someChosen && slices.ContainsFunc(steps, hasDoubts)
	for _, step := range steps {
		switch {
		case step.UndoneBy != "" && !picksLeft:
			return target, fault.Errorf(fault.Conflict, "%s is already undone", id).
				WithHint("To make its changes again, undo %s.", step.UndoneBy)
		case step.State == opstate.Intent:
			return target, fault.Errorf(fault.Busy, "%s is still running", id)
		case step.State == opstate.Uncertain && !byUser:
			return target, fault.Errorf(fault.Uncertain, "%s was cut short, and only the user can undo it", id).
				WithHint("Call inspect_uncertain_operation.")
		case len(step.Changes) == 0 || step.State != opstate.Done && step.State != opstate.Uncertain:
			continue
		case !step.Undoable && !someChosen:
			target.warnings = append(target.warnings, notKept(step))
			continue
		case step.Source == journal.WhileJobRan && !someChosen:
			how := "in paths; list_changes shows them"
			if byUser {
				how = "with `deskhand undo " + id + " --path FILE`; --dry-run lists them"
			}
			return target, fault.Errorf(fault.InvalidArgument,
				"%s was a job, and not all that changed while it ran was its doing", id).
				WithHint("Name the files to restore %s.", how)
		}
		target.changes = append(target.changes, step.Changes...)
		target.observed = target.observed || step.Source != journal.Planned
		target.uncertain = target.uncertain || step.State == opstate.Uncertain
	}
	if len(target.changes) == 0 {
		return target, fault.Errorf(fault.NotFound, "%s changed no files that can be restored", id).
			WithHint("%s", cmp.Or(undoneElsewhere[steps[0].Tool], strings.Join(target.warnings, " ")))
	}
	return target, nil
}

func hasDoubts(step journal.Step) bool {
	return slices.ContainsFunc(step.Changes, func(change fschange.Change) bool { return change.Doubt != "" })
}

// undoneElsewhere has the hint for each tool whose changes are operations of their own.
var undoneElsewhere = map[string]string{
	"code_execution": "Each of a script's changes is an operation of its own. Its reply lists them in " +
		"data.changes; undo the last first.",
	"workflow_start":     "workflow_rollback takes a workflow's steps back.",
	"workflow_execute":   "workflow_rollback takes a workflow's steps back.",
	"start_project_loop": "Each iteration is an operation of its own. get_loop_status lists them; undo the last first.",
}

func notKept(step journal.Step) string {
	if step.Changes[0].Trash {
		return "Not taken back, since it was too large to keep and is in the system's trash: " + step.Summary + "."
	}
	return "Not taken back, since what it destroyed is not kept: " + step.Summary + "."
}

func chosen(call tool.Call, changes []fschange.Change, typed []string) ([]fschange.Change, error) {
	if len(typed) == 0 {
		return changes, nil
	}
	paths := make([]string, len(typed))
	for i := range typed {
		var err error
		if paths[i], err = call.Path(typed[i], tool.WriteEntry); err != nil {
			return nil, err
		}
		if len(undo.Select(changes, paths[i:i+1])) == 0 {
			return nil, fault.Errorf(fault.NotFound, "the operation did not change %s", paths[i])
		}
	}
	return undo.Select(changes, paths), nil
}

// checkPaths puts the changes' topmost paths under policy, and makes sure
// that no link has since come to lead them elsewhere.
func checkPaths(call tool.Call, changes []fschange.Change) error {
	paths := fschange.Paths(changes)
	touched := map[string]bool{}
	for _, path := range paths {
		touched[path] = true
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if touched[filepath.Dir(path)] {
			continue
		}
		resolved, err := call.Path(path, tool.WriteEntry)
		if err != nil {
			return err
		}
		if !fspath.Same(resolved, path) {
			return fault.Errorf(fault.Conflict, "%s now leads to %s, so it cannot be restored", path, resolved)
		}
	}
	return nil
}

func commonFolder(paths []string) string {
	folder := filepath.Dir(paths[0])
	for _, path := range paths {
		for !fspath.Within(folder, path) && filepath.Dir(folder) != folder {
			folder = filepath.Dir(folder)
		}
	}
	return folder
}

// UndoCall is the call that takes an operation back, at some paths or at all.
func UndoCall(operationID string, paths []string) tool.Request {
	return tool.Request{Tool: undoTool, Args: control.Encode(undoArgs{OperationID: operationID, Paths: paths})}
}
