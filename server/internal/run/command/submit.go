package command

import (
	"cmp"
	"context"
	"fmt"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/job"
)

// Submit plans a job. A key that is known gives the job that it belongs to.
func (r *Runner) Submit(ctx context.Context, call tool.Call, spec Spec, key string) (*tool.Plan, error) {
	d, err := r.prepare(ctx, call, spec)
	if err != nil {
		return nil, err
	}
	d.request.Key = key
	first, found, err := r.Jobs.Existing(d.request)
	if err != nil {
		return nil, err
	}
	if found {
		result := submitted(first, "")
		return &tool.Plan{
			Summary: "Find " + first.ID + " by its key",
			Effects: []tool.Effect{{Kind: tool.Inspect}},
			Run:     tool.Reply(result),
		}, nil
	}
	d.plan.Summary = "Start the job " + Brief(d.request.Text) + " in " + d.request.Command.Dir
	r.inBackground(d)
	if spec.Interactive {
		d.plan.Preview.Notes = append(d.plan.Preview.Notes, "It gets a terminal, which the agent can ask to type into.")
	}
	r.planCheckpoint(ctx, call, d)
	if d.workspace != "" {
		d.plan.UndoNote = "A job's files are restored only one by one, once it has ended."
	}
	return d.plan, nil
}

func (r *Runner) inBackground(d *draft) {
	lasts := "until it ends or is cancelled"
	if d.request.Timeout > 0 {
		lasts = "for up to " + d.request.Timeout.String()
	}
	d.plan.Preview.Notes = append(d.plan.Preview.Notes,
		"It runs in the background "+lasts+", even after Deskhand quits.")
	d.plan.Run = func(ctx context.Context, operationID string) (*tool.Result, error) {
		request, err := r.begin(ctx, d, operationID)
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		record, err := r.Jobs.Submit(request)
		if err != nil {
			return nil, err
		}
		return submitted(record, operationID), nil
	}
}

type submission struct {
	JobID     string            `json:"job_id"`
	Status    control.JobStatus `json:"status"`
	Sandboxed bool              `json:"sandboxed"`
	PID       int               `json:"pid,omitempty"`
	ExitCode  *int              `json:"exit_code,omitempty"`
	// Existing says that the key had made this job before.
	Existing    bool   `json:"existing,omitempty"`
	OperationID string `json:"operation_id,omitempty"` // only where the gate has none to add
}

func submitted(record job.Record, operationID string) *tool.Result {
	data := submission{JobID: record.ID, Status: record.Status, PID: record.PID, ExitCode: record.ExitCode}
	data.Sandboxed = record.Sandboxed()
	result := &tool.Result{
		Summary:     "Submitted " + record.ID + ": " + Standing(record),
		NextActions: []string{waitHint(record)},
	}
	if operationID == "" {
		data.OperationID = record.OperationID
	}
	data.Existing = record.OperationID != operationID
	if data.Existing {
		result.Summary = fmt.Sprintf("Started nothing, since the key belongs to %s: %s", record.ID, Standing(record))
		result.JobID = record.ID
	} else if record.NeverStarted {
		result.Errors = []*fault.Error{Failure(record)}
		result.NextActions = nil
	}
	result.Data = data
	return result
}
