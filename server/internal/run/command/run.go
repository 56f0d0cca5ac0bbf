package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/opstate"
)

const usualTimeoutSec = 600

// Run plans a command whose reply is its output. If it is still running when
// the call must answer, it goes on as a job.
func (r *Runner) Run(ctx context.Context, call tool.Call, spec Spec) (*tool.Plan, error) {
	spec.TimeoutSec = cmp.Or(spec.TimeoutSec, usualTimeoutSec)
	d, err := prepare(call, spec)
	if err != nil {
		return nil, err
	}
	d.plan.Run = r.toEnd(call, d, true)
	r.cover(ctx, call, d)
	return d.plan, nil
}

// Check plans a script whose verdict is needed within the call.
func (r *Runner) Check(_ context.Context, call tool.Call, script, cwd string) (*tool.Plan, error) {
	d, err := prepare(call, Spec{Script: script, Cwd: cwd, TimeoutSec: usualTimeoutSec})
	if err != nil {
		return nil, err
	}
	d.plan.Run = r.toEnd(call, d, false)
	return d.plan, nil
}

func (r *Runner) toEnd(call tool.Call, d *draft, mayGoOn bool) tool.Run {
	return func(ctx context.Context, operationID string) (*tool.Result, error) {
		request, err := r.begin(ctx, d, operationID)
		if err != nil {
			return nil, err
		}
		defer r.narrate(call, request.ID)()
		record, err := r.Jobs.Run(ctx, request, mayGoOn)
		if record.ID == "" {
			return nil, err
		}
		if errors.Is(err, context.DeadlineExceeded) && record.Status == control.JobCancelled {
			record.Status, record.Detail = control.JobTimedOut, "the call had to answer"
			record.Hint = "Choose a quicker check, or run this one afterwards with run_shell."
		}
		return r.report(record, 0, Outcome{})
	}
}

// AfterCrash is the tool.CrashCheck of every tool that runs a command.
func (r *Runner) AfterCrash(step opstate.Interrupted) (opstate.State, string) {
	return r.Jobs.AfterCrash(step.OperationID, step.StartedAt)
}

// Submit plans a job. A key that is known gives the job that it belongs to.
func (r *Runner) Submit(ctx context.Context, call tool.Call, spec Spec, key string) (*tool.Plan, error) {
	d, err := prepare(call, spec)
	if err != nil {
		return nil, err
	}
	d.request.Key = key
	if first, found, err := r.Jobs.Existing(d.request); err != nil {
		return nil, err
	} else if found {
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
	r.cover(ctx, call, d)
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
		if err = cmp.Or(err, ctx.Err()); err != nil {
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
	JobID    string            `json:"job_id"`
	Status   control.JobStatus `json:"status"`
	PID      int               `json:"pid,omitempty"`
	ExitCode *int              `json:"exit_code,omitempty"`
	// Existing says that the key had made this job before.
	Existing    bool   `json:"existing,omitempty"`
	OperationID string `json:"operation_id,omitempty"` // only where the gate has none to add
}

func submitted(record job.Record, operationID string) *tool.Result {
	data := submission{JobID: record.ID, Status: record.Status, PID: record.PID, ExitCode: record.ExitCode}
	result := &tool.Result{
		Summary:     "Submitted " + record.ID + ": " + Standing(record),
		NextActions: []string{waitFor(record)},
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

// narrate sends a command's latest line as progress, until stopped.
func (r *Runner) narrate(call tool.Call, id string) (stop func()) {
	done := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-ticks:
				call.Progress(cmp.Or(r.lastLine(id), "No output yet"))
			}
		}
	}()
	return func() {
		close(done)
		<-stopped
	}
}
