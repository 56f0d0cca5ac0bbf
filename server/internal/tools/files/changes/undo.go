// Package changes holds the tools that list file changes and take them back.
package changes

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/work/rewind"
)

type toolset struct {
	journal *journal.Journal
	rewinds *rewind.Service
}

// Tools returns the tools.
func Tools(journal *journal.Journal, rewinds *rewind.Service) []*tool.Tool {
	ts := toolset{journal, rewinds}
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "undo_operation",
			Risk: control.Write,
			Core: true,
			Description: "Takes back one of your operations: an edit, move, delete, patch, batch, script, commit " +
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

type undoArgs struct {
	OperationID  string   `json:"operation_id,omitempty"`
	OperationIDs []string `json:"operation_ids,omitempty" desc:"Several, as one plan."`
	Paths        []string `json:"paths,omitempty" desc:"Restore only these files or folders. Required for a job."`
}

type undoData struct {
	UndoneOperationID string `json:"undone_operation_id,omitempty"`
	rewind.Data
}

func (ts toolset) planUndo(ctx context.Context, call tool.Call, args undoArgs) (*tool.Plan, error) {
	var order rewind.Order
	var err error
	switch {
	case (args.OperationID == "") == (len(args.OperationIDs) == 0):
		err = fault.Errorf(fault.InvalidArgument, "give either operation_id or operation_ids").
			WithHint("list_changes shows your operations.")
	case args.OperationID != "":
		order, err = ts.rewinds.OfOperation(ctx, call.Client(), args.OperationID, len(args.Paths) > 0)
	default:
		order, err = ts.rewinds.OfOperations(ctx, call.Client(), args.OperationIDs)
	}
	if err != nil {
		return nil, err
	}
	plan, planned, err := ts.rewinds.Plan(ctx, call, order, args.Paths)
	if err != nil {
		return nil, err
	}
	result, data := planned.Result("Undid: ")
	result.Data = undoData{args.OperationID, data}
	plan.Summary, plan.Run = "Undo: "+order.What, tool.Reply(result)
	return plan, nil
}
