package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/store"
)

// NothingVerified is in the status of work that has no verification commands.
const NothingVerified = "nothing was verified, since there are no verification commands"

// runJob makes a call that starts a job, unless its operation has one, and
// gives the job's last reply. An error means that there is none.
func (s *Service) runJob(
	ctx context.Context,
	subcall tool.Subcall,
	request tool.Request,
) (tool.Outcome, job.Record, error) {
	started, found := s.Runner.Jobs.OfOperation(subcall.OperationID)
	if !found {
		subcall.Tool, subcall.Args = request.Tool, request.Args
		outcome := s.Gate.Run(ctx, subcall)
		started, found = s.Runner.Jobs.OfOperation(subcall.OperationID)
		if !found {
			noJob := fault.Errorf(fault.Internal, "%s started no job", request.Tool)
			return outcome, started, cmp.Or(outcome.Error, noJob)
		}
	}
	result, err := s.Runner.Conclude(ctx, started.ID)
	if err != nil {
		return tool.Outcome{}, job.Record{}, err
	}
	ended, err := s.Runner.Jobs.Get(started.ID)
	return result.Outcome(), ended, err
}

// performer runs the verification command at an index, by a request that is made for the time left.
type performer func(index int, request func(timeoutSec int) tool.Request) (tool.Outcome, job.Record, error)

// roundPerformer performs the current round. A command that a crash cut short gave no
// verdict, and as a failure it would make every later pass look like progress.
func (r *run) roundPerformer(ctx context.Context) performer {
	return func(i int, request func(timeoutSec int) tool.Request) (tool.Outcome, job.Record, error) {
		outcome, ended, err := r.perform(ctx, r.Work.Round[i], request)
		if err != nil || ended.Status != control.JobInterrupted {
			return outcome, ended, err
		}
		r.Work.Round[i] = store.NewID("op")
		if err := r.save(r.record); err != nil {
			return outcome, ended, err
		}
		return r.perform(ctx, r.Work.Round[i], request)
	}
}

// verify runs each command, and also gives the end of what those printed that failed.
func verify(dir string, commands []string, perform performer) (checks []control.LoopCheck, failures string, _ error) {
	const failuresBudget = 12_000
	for i, text := range commands {
		outcome, ended, err := perform(i, func(timeoutSec int) tool.Request {
			args, _ := json.Marshal(struct { // it is all strings and numbers
				Command    string `json:"command"`
				Cwd        string `json:"cwd"`
				TimeoutSec int    `json:"timeout_sec"`
			}{text, dir, timeoutSec})
			return tool.Request{Tool: "submit_job", Args: args}
		})
		if err != nil {
			return nil, "", err
		}
		check := control.LoopCheck{
			Command: activity.Redact(text),
			Passed:  ended.Status == control.JobSucceeded,
			Detail:  ended.ID + ": " + command.Standing(ended),
		}
		checks = append(checks, check)
		if !check.Passed {
			output := strings.Join(outcome.Text, "\n")
			share := failuresBudget / len(commands)
			output = strings.ToValidUTF8(output[max(0, len(output)-share):], "")
			failures += fmt.Sprintf("%s failed: %s\n%s\n", command.Brief(text), command.Standing(ended), output)
		}
	}
	return checks, failures, nil
}

func allPassed(checks []control.LoopCheck) bool {
	return !slices.ContainsFunc(checks, func(check control.LoopCheck) bool { return !check.Passed })
}

func failedChecks(checks []control.LoopCheck) (findings []string) {
	for _, check := range checks {
		if !check.Passed {
			findings = append(findings, command.Brief(check.Command)+" fails ("+check.Detail+")")
		}
	}
	return findings
}
