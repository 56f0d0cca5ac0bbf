package command

import (
	"cmp"
	"context"
	"errors"
	"time"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/internal/state/store"
)

// Prepared is a command that a tool has put together itself.
type Prepared struct {
	// Plan lacks only its Run.
	Plan *tool.Plan
	// Text is the command in lists of jobs.
	Text       string
	Command    proc.Command
	TimeoutSec int
	// Kind names the Interpreter of its output, if it has one.
	Kind string
	// Sandboxed runs it in the sandbox where there is one. The Plan's RunCommand effect is for where there is none.
	Sandboxed bool
}

// Interpreter makes the reply about a command that has ended from its output.
// It embeds the outcome in its Data.
type Interpreter func(record job.Record, output string, outcome Outcome) (*tool.Result, error)

func (p Prepared) draft(call tool.Call) *draft {
	p.Command.Env = unattendedEnv
	return &draft{plan: p.Plan, request: job.Request{
		Client:  call.Client().Name,
		Text:    p.Text,
		Command: p.Command,
		Timeout: time.Duration(p.TimeoutSec) * time.Second,
		Kind:    p.Kind,
	}}
}

// RunPrepared is Run for a prepared command.
func (r *Runner) RunPrepared(ctx context.Context, call tool.Call, p Prepared) (*tool.Plan, error) {
	p.TimeoutSec = cmp.Or(p.TimeoutSec, defaultTimeoutSec)
	d := p.draft(call)
	if err := r.enclosePrepared(ctx, call, d, p); err != nil {
		return nil, err
	}
	d.plan.Run = r.runToEnd(call, d, true)
	r.planCheckpoint(ctx, call, d)
	return d.plan, nil
}

// WatchRepository makes what a plan's Run does to a work tree's refs and index part of its operation.
func (r *Runner) WatchRepository(root string, run tool.Run) tool.Run {
	return func(ctx context.Context, operationID string) (*tool.Result, error) {
		mark, err := r.Checkpoints.TakeRepository(ctx, root)
		if err != nil {
			return nil, err
		}
		result, err := run(ctx, operationID)
		ended := checkpoint.Run{OperationID: operationID}
		_, unrecorded := r.Checkpoints.Record(context.WithoutCancel(ctx), mark, ended)
		if unrecorded != nil && result != nil {
			result.Warnings = append(result.Warnings, "It cannot be undone: "+unrecorded.Error())
		}
		return result, err
	}
}

// SubmitPrepared is Submit for a prepared command. Outside the sandbox it takes no checkpoint.
func (r *Runner) SubmitPrepared(ctx context.Context, call tool.Call, p Prepared) (*tool.Plan, error) {
	d := p.draft(call)
	if err := r.enclosePrepared(ctx, call, d, p); err != nil {
		return nil, err
	}
	r.inBackground(d)
	r.checkpointIfSandboxed(ctx, call, d)
	return d.plan, nil
}

// Delegate plans a job that works on the folder of its command, such as a
// coding agent. All that changes there meanwhile can be undone as one. It
// survives a crash, and the call waits for it as long as it can.
func (r *Runner) Delegate(ctx context.Context, call tool.Call, p Prepared) (*tool.Plan, error) {
	d := p.draft(call)
	d.request.UndoWhole = true
	r.inBackground(d)
	submit := d.plan.Run
	d.plan.Run = func(ctx context.Context, operationID string) (*tool.Result, error) {
		result, err := submit(ctx, operationID)
		record, found := r.Jobs.OfOperation(operationID)
		if err != nil || !found {
			return result, err
		}
		return r.waitAndReport(ctx, call, record.ID)
	}
	r.planCheckpointOf(ctx, p.Command.Dir, d)
	return d.plan, nil
}

// waitAndReport reports on a job at its end or at ctx's deadline. A call that is cancelled ends it.
func (r *Runner) waitAndReport(ctx context.Context, call tool.Call, id string) (*tool.Result, error) {
	stopProgress := r.sendProgress(call, id)
	defer stopProgress()
	record, err := r.Jobs.Wait(ctx, id, hasEnded)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		if record, err = r.Jobs.Cancel(context.WithoutCancel(ctx), id); err != nil {
			return nil, err
		}
	}
	return r.report(record, 0, Outcome{})
}

// Host does work of Deskhand's own, and replies as the Interpreter of its Kind
// does. It goes on as a job as job.Service.Host says.
func (r *Runner) Host(ctx context.Context, request job.Request, work job.Work) (*tool.Result, error) {
	request.ID = store.NewID("job")
	record, err := r.Jobs.Host(ctx, request, work)
	if record.ID == "" {
		return nil, err
	}
	result, err := r.report(record, 0, Outcome{})
	if err == nil && record.Listed && request.OperationID == "" {
		result.JobID = record.ID
	}
	return result, err
}
