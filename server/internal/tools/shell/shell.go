// Package shell is the tools that run a command and wait for it.
package shell

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/sandbox"
)

// Setting is the arguments that both tools share.
type Setting struct {
	Cwd        string            `json:"cwd,omitempty" desc:"The folder to run in. Default: the workspace."`
	TimeoutSec int               `json:"timeout_sec,omitempty" min:"0" max:"31536000" desc:"Ends the whole process tree. Default 600."`
	Stdin      string            `json:"stdin,omitempty" desc:"Default: empty."`
	Env        map[string]string `json:"env,omitempty" desc:"Variables to set on top of the user's own."`
	sandbox.Wishes
}

func (s Setting) spec() command.Spec {
	return command.Spec{Cwd: s.Cwd, TimeoutSec: s.TimeoutSec, Stdin: s.Stdin, Env: s.Env, Wishes: s.Wishes}
}

type shellArgs struct {
	Command string `json:"command" desc:"The script to run."`
	Shell   string `json:"shell,omitempty" enum:"sh,bash,powershell,cmd" desc:"Default: powershell on Windows, else bash."`
	Setting
}

type processArgs struct {
	Executable string   `json:"executable" desc:"A name on PATH, or a path."`
	Args       []string `json:"args,omitempty" desc:"Passed as they are."`
	Setting
}

func tools(runner *command.Runner) []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name:       "run_shell",
			Risk:       control.Destructive,
			Core:       true,
			AfterCrash: runner.AfterCrash,
			Description: "Runs a command in a fresh shell and gives its exit code, its output and the workspace " +
				"files that changed while it ran. One that is still running after about 45 s goes on as a job. For " +
				"servers, watchers and REPLs use submit_job. On Linux it runs unasked in a sandbox: it sees the " +
				"workspaces, toolchains and its own /tmp but no secrets, and a new host asks the user. allow_* widen that.",
			Keywords: "execute terminal bash powershell cmd script build install",
			Uses: "run, execute a command in the terminal, console, bash, PowerShell or command line; " +
				"one-liner, pipe; npm install, pip, make, build, compile, ping, curl, zip, unzip, convert",
		}, func(ctx context.Context, call tool.Call, args shellArgs) (*tool.Plan, error) {
			spec := args.spec()
			spec.Script = args.Command
			spec.Shell = args.Shell
			return runner.Run(ctx, call, spec)
		}),
		tool.New(tool.Spec{
			Name:       "run_process",
			Risk:       control.Destructive,
			AfterCrash: runner.AfterCrash,
			Description: "Runs a program with a list of arguments and no shell, and replies as run_shell does. " +
				"Choose it when arguments hold quotes, spaces or other text that a shell would read.",
			Keywords: "execute binary executable spawn argv",
			Uses: "run, execute, invoke a program, executable, binary or exe directly with these exact " +
				"arguments, argv; without a shell, no quoting or escaping; ffmpeg, python",
		}, func(ctx context.Context, call tool.Call, args processArgs) (*tool.Plan, error) {
			spec := args.spec()
			spec.Executable = args.Executable
			spec.Args = args.Args
			return runner.Run(ctx, call, spec)
		}),
	}
}
