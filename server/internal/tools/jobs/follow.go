package jobs

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/checkpoint"
)

type waitArgs struct {
	Named
	WaitSec *float64 `json:"wait_sec,omitempty" min:"0" desc:"How long to wait. Default 30; a call waits 45 at most."`
	Until   string   `json:"until,omitempty" desc:"Text or a regular expression to wait for in the output."`
	Offset  *int64   `json:"offset,omitempty" desc:"Where in the output to start, in bytes; negative counts from the end. Default: where you last read."`
}

func (ts toolset) planWait(_ context.Context, call tool.Call, args waitArgs) (*tool.Plan, error) {
	record, err := ts.ownJob(call, args.JobID)
	if err != nil {
		return nil, err
	}
	until, err := pattern(args.Until)
	if err != nil {
		return nil, err
	}
	return planRead("Wait for "+record.ID, func(ctx context.Context) (*tool.Result, error) {
		offset, err := ts.Locate(record.ID, *cmp.Or(args.Offset, &record.Cursor))
		if err != nil {
			return nil, err
		}
		seconds := min(*cmp.Or(args.WaitSec, new(30.0)), time.Hour.Seconds())
		ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
		defer cancel()
		return ts.Wait(ctx, call, record.ID, offset, until)
	}), nil
}

// pattern matches until as plain text too, since prompts such as "$ " and
// "(gdb" are not meant as expressions.
func pattern(until string) (*regexp.Regexp, error) {
	const longest = 1000
	if until == "" {
		return nil, nil
	}
	if len(until) > longest {
		return nil, fault.Errorf(fault.InvalidArgument, "until is longer than %d bytes", longest)
	}
	if _, err := regexp.Compile(until); err != nil {
		return regexp.Compile(regexp.QuoteMeta(until))
	}
	return regexp.Compile(regexp.QuoteMeta(until) + "|(?m)" + until)
}

type status struct {
	control.Job
	SubmittedAs string             `json:"started_by_operation"`
	Changed     *checkpoint.Report `json:"changed_while_it_ran,omitempty"`
}

func statusOf(record job.Record) status {
	return status{Job: abridged(record.Job), SubmittedAs: record.OperationID, Changed: record.Changed}
}

// abridged leaves out what the client knows: its name and the body of a long script.
func abridged(j control.Job) control.Job {
	const longest = 200
	j.Command = control.Clip(j.Command, longest)
	j.Client = ""
	return j
}

func (ts toolset) planStatus(_ context.Context, call tool.Call, args Named) (*tool.Plan, error) {
	record, err := ts.ownJob(call, args.JobID)
	if err != nil {
		return nil, err
	}
	return planRead("Show the status of "+record.ID, func(context.Context) (*tool.Result, error) {
		return &tool.Result{Summary: record.ID + ": " + command.Standing(record), Data: statusOf(record)}, nil
	}), nil
}

type outputArgs struct {
	Named
	Offset int64 `json:"offset,omitempty" desc:"Where to start, in bytes; negative counts from the end. Default 0."`
}

type outputPage struct {
	Named
	Status   control.JobStatus `json:"status"`
	ExitCode *int              `json:"exit_code,omitempty"`
	command.Page
}

func (ts toolset) planOutput(_ context.Context, call tool.Call, args outputArgs) (*tool.Plan, error) {
	record, err := ts.ownJob(call, args.JobID)
	if err != nil {
		return nil, err
	}
	return planRead("Read the output of "+record.ID, func(context.Context) (*tool.Result, error) {
		offset, err := ts.Locate(record.ID, args.Offset)
		if err != nil {
			return nil, err
		}
		page, err := ts.Page(record, offset, tool.TextBudget)
		if err != nil {
			return nil, err
		}
		result := &tool.Result{
			Summary: fmt.Sprintf("Read bytes %d to %d of %d from %s",
				page.Offset, page.NextOffset, page.SizeBytes, record.ID),
			Data: outputPage{Named: args.Named, Status: record.Status, ExitCode: record.ExitCode, Page: page},
		}
		if page.Text != "" {
			result.Text = []string{page.Text}
		}
		return result, ts.Jobs.SetCursor(record.ID, max(record.Cursor, page.NextOffset))
	}), nil
}

type listArgs struct {
	Offset int `json:"offset,omitempty" min:"0"`
	Limit  int `json:"limit,omitempty" min:"1" max:"200" desc:"Default 30."`
}

func (ts toolset) planList(_ context.Context, call tool.Call, args listArgs) (*tool.Plan, error) {
	return planRead("List jobs", func(context.Context) (*tool.Result, error) {
		jobs := slices.DeleteFunc(ts.Jobs.List(), func(j control.Job) bool { return !sees(call, j) })
		active := 0
		for i, j := range jobs {
			jobs[i] = abridged(j)
			if j.Status.Active() {
				active++
			}
		}
		return &tool.Result{
			Summary: fmt.Sprintf("Jobs: %d, of which %d active", len(jobs), active),
			Data:    tool.PageOf(jobs, args.Offset, cmp.Or(args.Limit, 30)),
		}, nil
	}), nil
}
