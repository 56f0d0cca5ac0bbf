package changes

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/reversal"
)

// shownPaths bounds the paths that a reply names for one operation.
const shownPaths = 20

type listArgs struct {
	Since  string `json:"since,omitempty" desc:"How far back, as 10m, 2h or 3d, or a time such as 2026-01-31T09:00:00Z."`
	Path   string `json:"path,omitempty" desc:"Only changes at or below this path."`
	Offset int    `json:"offset,omitempty" min:"0"`
	Limit  int    `json:"limit,omitempty" min:"1" max:"200" desc:"Default 20."`
}

type listedOperation struct {
	OperationID string    `json:"operation_id"`
	Time        time.Time `json:"time"`
	Tool        string    `json:"tool"`
	Summary     string    `json:"summary"`
	Changes     []string  `json:"changes"`
	Count       int       `json:"count"`
	Undoable    bool      `json:"undoable"`
	UndoneBy    string    `json:"undone_by,omitempty"`
}

func (ts toolset) planList(_ context.Context, call tool.Call, args listArgs) (*tool.Plan, error) {
	since, err := control.ParseSince(args.Since, time.Now())
	if err != nil {
		return nil, err
	}
	var below string
	if args.Path != "" {
		if below, err = call.Path(args.Path, tool.ReadEntry); err != nil {
			return nil, err
		}
	}
	limit := cmp.Or(args.Limit, 20)
	run := func(ctx context.Context, _ string) (*tool.Result, error) {
		var operations []listedOperation
		places := map[string]int{}
		err := ts.journal.Changes(ctx, since, call.Client().Name, func(step journal.Step) bool {
			if below != "" {
				step = reversal.NewChoice([]string{below}).Select(step)
			}
			if _, seen := places[step.OperationID]; !seen && step.HasChanges() {
				places[step.OperationID] = len(operations)
				operations = append(operations, listedOperation{
					OperationID: step.OperationID,
					Time:        step.StartedAt.Truncate(time.Second),
					Tool:        step.Tool,
					Summary:     step.Summary,
					UndoneBy:    step.UndoneBy,
				})
			}
			if step.HasChanges() {
				operations[places[step.OperationID]].add(step)
			}
			return len(operations) <= args.Offset+limit
		})
		page := tool.PageOf(operations, args.Offset, limit)
		return &tool.Result{Summary: fmt.Sprintf("%d operations", len(page.Items)), Data: page}, err
	}
	return &tool.Plan{Summary: "List changes", Effects: []tool.Effect{{Kind: tool.Inspect}}, Run: run}, nil
}

func (o *listedOperation) add(step journal.Step) {
	if o.Count > 0 {
		o.Tool = "batch"
		o.Summary = "A batch of calls"
	}
	files := reversal.Foresee(step, false)
	o.Count += len(files)
	o.Undoable = o.Undoable || step.Undoable && step.UndoneBy == ""
	for _, file := range files[:min(len(files), shownPaths-len(o.Changes))] {
		o.Changes = append(o.Changes, file.Change)
	}
}
