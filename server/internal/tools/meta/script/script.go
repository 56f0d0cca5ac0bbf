// Package script is code_execution: many calls in one round trip.
package script

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/jsvm"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

const (
	name    = "code_execution"
	jobKind = "script"

	maxSource         = 256 << 10
	maxCalls          = 1000
	maxLifetime       = time.Hour
	defaultTimeoutSec = 10
)

// Services are what scripts work with. All are required.
type Services struct {
	Gate    tool.Gate
	Runner  *command.Runner
	Journal *journal.Journal
	// Enabled says whether the user has turned scripts on, in the file at ConfigPath.
	Enabled    func() bool
	ConfigPath string
	// ApprovalWait is how long the call waits for the user before its script goes on as a job.
	ApprovalWait func() time.Duration
}

type arguments struct {
	Code       string      `json:"code" desc:"The script. Its result is what it returns, or else its last expression."`
	Language   string      `json:"language,omitempty" enum:"javascript,typescript" desc:"Default: javascript."`
	Input      tool.Object `json:"input,omitempty" desc:"The script's global input."`
	TimeoutSec int         `json:"timeout_sec,omitempty" min:"1" max:"300" desc:"Ends a script that computes for longer; its calls do not count. Default 10."`
}

// Tool declares code_execution.
func Tool(s Services) *tool.Tool {
	s.Runner.Interpreters[jobKind] = s.reply
	return tool.New(tool.Spec{
		Name:       name,
		Risk:       control.Destructive,
		AfterCrash: s.afterCrash,
		Description: "Runs JavaScript or TypeScript that has call_tool(name, args), input and console.log, and " +
			"nothing else. call_tool gives {ok, summary, data, text, warnings, errors}, with or without await, and " +
			"each call is judged as your own. Choose it for many calls that depend on each other, or to filter a " +
			"large reply; it is off until the user turns it on.",
		Keywords: "script javascript typescript orchestrate loop chain code mode",
		Uses: "write a little script or snippet that loops over, chains or combines several tool calls; " +
			"compute, filter, aggregate, calculate in JavaScript in one round trip",
	}, s.plan)
}

// afterCrash leaves each of a script's calls to be judged as the operation that it is.
func (s Services) afterCrash(step opstate.Interrupted) (opstate.State, string) {
	if record, began := s.Runner.Jobs.OfOperation(step.OperationID); began {
		return opstate.Done, "It began, and " + record.ID + " lists what it changed."
	}
	return opstate.NotDone, "The script never began."
}

func (s Services) plan(_ context.Context, call tool.Call, args arguments) (*tool.Plan, error) {
	switch {
	case !s.Enabled():
		return nil, fault.Errorf(fault.Unavailable, "%s is turned off", name).
			WithHint(`The user can turn it on with "code_execution": true in %s. `+
				"Meanwhile, batch makes independent calls at once.", s.ConfigPath)
	case strings.TrimSpace(args.Code) == "":
		return nil, fault.Errorf(fault.InvalidArgument, "code is empty")
	case len(args.Code) > maxSource:
		return nil, fault.Errorf(fault.TooLarge, "code has %d bytes; the limit is %d KiB",
			len(args.Code), maxSource>>10).WithHint("Pass data in input.")
	}
	subcall := call.Subcall()
	subcall.Origin = "a script"
	subcall.Barred = append(slices.Clip(subcall.Barred), name)
	source := jsvm.Script{Code: args.Code, TypeScript: args.Language == "typescript", Input: args.Input}
	text := "script of " + tool.Counted(strings.Count(strings.TrimSpace(args.Code), "\n")+1, "line", "lines")
	return &tool.Plan{
		Summary:  "Run a " + text,
		Effects:  []tool.Effect{{Kind: tool.Inspect}},
		Evidence: jobKind,
		Preview:  control.Preview{Notes: []string{"Each of its calls is judged when it is made."}},
		UndoNote: "Undoing it takes back all its changes.",
		Run: func(ctx context.Context, operationID string) (*tool.Result, error) {
			ctx, detach := context.WithCancelCause(ctx)
			defer detach(nil)
			subcall.ParentID = operationID
			r := &run{
				caller:  s.Gate,
				subcall: subcall,
				script:  source,
				timeout: time.Duration(cmp.Or(args.TimeoutSec, defaultTimeoutSec)) * time.Second,
				waitBy:  time.Now().Add(s.ApprovalWait()),
				detach:  func() { detach(context.DeadlineExceeded) },
			}
			return s.Runner.Host(ctx, job.Request{
				Client:      subcall.Client,
				OperationID: operationID,
				Text:        text,
				Kind:        jobKind,
			}, r.work)
		},
	}, nil
}
