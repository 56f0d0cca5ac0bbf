// Package jobs is the tools for commands that outlive their call.
package jobs

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
)

type toolset struct{ *command.Runner }

func tools(runner *command.Runner) []*tool.Tool {
	ts := toolset{runner}
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name:       "submit_job",
			Risk:       control.Destructive,
			Core:       true,
			AfterCrash: runner.AfterCrash,
			Description: "Starts a command in the background and gives its job_id at once. Choose it for servers, " +
				"watchers, REPLs and long builds. The job survives a restart of Deskhand; follow it with job_wait.",
			Keywords: "start background process dev server watch daemon interactive terminal long running",
			Uses: "start, launch a dev server, daemon, training, render, download or long build in the " +
				"background and keep it running; it takes hours, leave it going, don't block, detached",
		}, ts.planSubmit),
		tool.New(tool.Spec{
			Name: "job_wait",
			Risk: control.Read,
			Core: true,
			Description: "Waits until a job ends or its new output matches until, and gives its status, exit code " +
				"and that output. If wait_sec passes first the job goes on: call it again.",
			Keywords: "poll follow ready finish background",
			Uses: "wait until the background job, build or task is done, finishes, completes or the server is " +
				"ready, is up, prints this; tell me, block till it ends",
		}, ts.planWait),
		tool.New(tool.Spec{
			Name: "job_status",
			Risk: control.Read,
			Description: "Gives a job's status, times, exit code and changed files, without its output. It does " +
				"not wait.",
			Keywords: "background running state",
			Uses: "is the background job, build or task still running, done, finished yet; did it succeed or " +
				"fail, how did it go, exit code, state; how long has it been going",
		}, ts.planStatus),
		tool.New(tool.Spec{
			Name: "job_output",
			Risk: control.Read,
			Description: "Reads a page of a job's output, without waiting. Choose it for the part that another reply " +
				"left out, or to read it again.",
			Keywords: "log stdout stderr tail background",
			Uses: "what did the background job, build or server print, say or log; show its output, logs, " +
				"console, stdout, stderr so far",
		}, ts.planOutput),
		tool.New(tool.Spec{
			Name: "job_input",
			Risk: control.Destructive,
			Description: "Types text into the terminal of a job that was submitted as interactive, such as a REPL or " +
				"a debugger. Read the answer with job_wait and until.",
			Keywords: "stdin send keys prompt answer",
			Uses: "type, send, answer, reply, feed yes or a line to the running program, prompt, installer, " +
				"REPL, debugger or interactive session that is asking or waiting for input; stdin",
		}, ts.planInput),
		tool.New(tool.Spec{
			Name: "list_jobs",
			Risk: control.Read,
			Description: "Lists your jobs, running and finished, newest first. Choose it to find a job_id, as after " +
				"a restart.",
			Keywords: "background sessions",
			Uses: "what is running in the background; which tasks, jobs or servers have you started, active, " +
				"queued or finished",
		}, ts.planList),
		tool.New(tool.Spec{
			Name:       "cancel_job",
			Risk:       control.Write,
			Core:       true,
			AfterCrash: runner.Jobs.CancelAfterCrash,
			Description: "Ends one of your jobs with all its processes, or takes it off the queue. It answers once " +
				"they have gone.",
			Keywords: "stop kill terminate server background",
			Uses: "stop, cancel, abort, end, shut down the background job, task, build or dev server that you " +
				"started; no longer needed",
		}, ts.planCancel),
	}
}

// Named is the argument that names a job.
type Named struct {
	JobID string `json:"job_id"`
}

// ownJob finds a job of the caller's. Another client's does not exist for it.
func (ts toolset) ownJob(call tool.Call, id string) (job.Record, error) {
	record, err := ts.Jobs.Get(id)
	if err == nil && !sees(call, record.Job) {
		return job.Record{}, job.NotFound(id)
	}
	return record, err
}

func sees(call tool.Call, j control.Job) bool {
	return call.Client().User || call.Client().Name == j.Client
}

// planRead plans a read of the client's own records.
func planRead(summary string, read func(context.Context) (*tool.Result, error)) *tool.Plan {
	return &tool.Plan{
		Summary: summary,
		Effects: []tool.Effect{{Kind: tool.Inspect}},
		Run:     func(ctx context.Context, _ string) (*tool.Result, error) { return read(ctx) },
	}
}
