package jobs

import (
	"context"
	"fmt"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/sandbox"
)

type submitArgs struct {
	Command        string            `json:"command,omitempty" desc:"A script for the shell. Give this or executable."`
	Shell          string            `json:"shell,omitempty" enum:"sh,bash,powershell,cmd" desc:"Default: powershell on Windows, else bash."`
	Executable     string            `json:"executable,omitempty" desc:"A program to run without a shell."`
	Args           []string          `json:"args,omitempty" desc:"For executable."`
	Cwd            string            `json:"cwd,omitempty" desc:"The folder to run in. Default: the workspace."`
	Env            map[string]string `json:"env,omitempty" desc:"Variables to set on top of the user's own."`
	IdempotencyKey string            `json:"idempotency_key,omitempty" desc:"A repeat with the same key gives the first job and starts nothing."`
	TimeoutSec     int               `json:"timeout_sec,omitempty" min:"0" max:"31536000" desc:"Ends the whole process tree. Default: never."`
	Interactive    bool              `json:"interactive,omitempty" desc:"Give it a terminal, for job_input."`
	sandbox.Wishes
}

func (ts toolset) planSubmit(ctx context.Context, call tool.Call, args submitArgs) (*tool.Plan, error) {
	const longestKey = 256
	switch {
	case (args.Command == "") == (args.Executable == ""):
		return nil, fault.Errorf(fault.InvalidArgument, "give either command or executable")
	case args.Command != "" && len(args.Args) > 0, args.Executable != "" && args.Shell != "":
		return nil, fault.Errorf(fault.InvalidArgument, "args goes with executable, and shell with command")
	case len(args.IdempotencyKey) > longestKey:
		return nil, fault.Errorf(fault.InvalidArgument, "idempotency_key is longer than %d bytes", longestKey)
	}
	return ts.Submit(ctx, call, command.Spec{
		Script:      args.Command,
		Shell:       args.Shell,
		Executable:  args.Executable,
		Args:        args.Args,
		Cwd:         args.Cwd,
		Env:         args.Env,
		TimeoutSec:  args.TimeoutSec,
		Interactive: args.Interactive,
		Wishes:      args.Wishes,
	}, args.IdempotencyKey)
}

type inputArgs struct {
	Named
	Text string `json:"text" desc:"Typed as it is: a newline is Enter, \\u0003 is Ctrl+C, \\u0004 is Ctrl+D."`
}

// enter is what a keyboard sends for a line's end.
var enter = strings.NewReplacer("\r\n", "\r", "\n", "\r")

func (ts toolset) planInput(_ context.Context, call tool.Call, args inputArgs) (*tool.Plan, error) {
	const longest = 64 << 10
	record, err := ts.ownJob(call, args.JobID)
	switch {
	case err != nil:
		return nil, err
	case !record.Interactive:
		return nil, fault.Errorf(fault.InvalidArgument, "%s has no terminal to type into", record.ID).
			WithHint("Submit it with interactive set to true.")
	case record.Status != control.JobRunning:
		return nil, fault.Errorf(fault.Conflict, "%s takes no input: %s", record.ID, command.Standing(record))
	case len(args.Text) > longest:
		return nil, fault.Errorf(fault.TooLarge, "text is over the limit of %d KiB", longest>>10).
			WithHint("Put it in a file and let the program load that.")
	}
	result := &tool.Result{
		Summary:     fmt.Sprintf("Typed %d bytes into %s", len(args.Text), record.ID),
		Data:        args.Named,
		NextActions: []string{"job_wait with until gives the answer."},
	}
	if keys := enter.Replace(args.Text); len(keys) > 1 && !strings.HasSuffix(keys, "\r") {
		result.Warnings = []string{"The text did not end with a newline, so Enter was not pressed."}
	}
	effect := tool.Effect{Kind: tool.TerminalInput, Target: record.ID}
	if record.Sandboxed() {
		effect = tool.Effect{Kind: tool.RunSandboxed, Target: record.Dir, Folder: true}
	}
	return &tool.Plan{
		Summary: "Type into " + record.ID + ", " + command.Brief(record.Command),
		Preview: control.Preview{Command: args.Text, Dir: record.Dir, Notes: []string{"Typed into: " + record.Command}},
		Effects: []tool.Effect{effect},
		Run: func(context.Context, string) (*tool.Result, error) {
			return result, ts.Jobs.Input(record.ID, enter.Replace(args.Text))
		},
	}, nil
}

func (ts toolset) planCancel(_ context.Context, call tool.Call, args Named) (*tool.Plan, error) {
	record, err := ts.ownJob(call, args.JobID)
	if err != nil {
		return nil, err
	}
	return &tool.Plan{
		Summary:  "Cancel " + record.ID + ", " + command.Brief(record.Command),
		Preview:  control.Preview{Notes: []string{"It ends all the processes of: " + record.Command}},
		Effects:  []tool.Effect{{Kind: tool.Manage, Target: record.Dir, Folder: record.Dir != ""}},
		Evidence: record.ID,
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			before, _ := ts.Jobs.Get(record.ID) // Cancel says if it has gone
			after, err := ts.Jobs.Cancel(ctx, record.ID)
			if err != nil {
				return nil, err
			}
			summary := "Cancelled " + record.ID
			if before.Lingering {
				summary = "Ended the background processes of " + record.ID
			} else if !before.Status.Active() || after.Status != control.JobCancelled {
				summary = record.ID + " had already ended: " + command.Standing(after)
			}
			return &tool.Result{Summary: summary, Data: statusOf(after)}, nil
		},
	}, nil
}
