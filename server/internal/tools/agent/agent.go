// Package agent is the tools that hand work to a coding agent.
package agent

import (
	"cmp"
	"os"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/work/loop"
)

const defaultRuntimeSec = 1800

type toolset struct {
	loops  *loop.Service
	runner *command.Runner
	codex  Codex
}

func (ts toolset) tools() []*tool.Tool {
	ts.runner.Interpreters[turnKind], ts.runner.Interpreters[reviewKind] = turnReply, reviewReply
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name:       "start_project_loop",
			Risk:       control.Destructive,
			AfterCrash: ts.loops.StartAfterCrash,
			Description: "Has Codex work through a goal file's checklist by itself, one item at a time, until the " +
				"verification commands and the diff show that the goal is met or a limit is reached. It always asks " +
				"the user, and gives run_id at once; follow it with get_loop_status.",
			Keywords: "autonomous coding agent codex orchestrate iterate unattended",
			Uses: "let the coding agent or Codex keep working, iterating autonomously on its own through the " +
				"goal, backlog, checklist or todo list until everything is done and the tests pass; autopilot",
		}, ts.planStart),
		tool.New(tool.Spec{
			Name:       turnTool,
			Risk:       control.Destructive,
			AfterCrash: ts.runner.AfterCrash,
			Description: "Gives Codex one prompt in a project, and gives its answer, the files that it changed and a " +
				"thread_id to go on with. It always asks the user. A turn that takes more than about 45 s goes on " +
				"as a job.",
			Keywords: "delegate coding agent subagent resume thread",
			Uses: "ask, hand off, delegate, give one coding task, bug or question to Codex or another AI " +
				"agent; second opinion",
		}, ts.planTask),
		tool.New(tool.Spec{
			Name: "review_current_state",
			Risk: control.Destructive,
			AfterCrash: func(opstate.Interrupted) (opstate.State, string) {
				return opstate.Done, "It changes nothing itself; each of its commands is an operation of its own."
			},
			Description: "Compares a project with its goal file and runs the verification commands, without an " +
				"agent. It gives complete and remaining_gaps.",
			Keywords: "goal checklist progress done assess codex loop",
			Uses: "how close is the project to its goal, spec or requirements; what is left, missing, " +
				"remaining, outstanding, gaps; are we done, complete; assess",
		}, ts.planReview),
		tool.New(tool.Spec{
			Name: "get_loop_status",
			Risk: control.Read,
			Description: "Gives a loop's state, checklist, verification and iterations, each with the operation_id " +
				"that undoes it, and its report. With wait_sec it waits for the end.",
			Keywords: "run progress codex agent report",
			Uses: "how is the coding agent, Codex or autonomous loop doing, getting on; progress, which " +
				"iteration, has it finished, its report",
		}, ts.planStatus),
		tool.New(tool.Spec{
			Name:       "stop_loop",
			Risk:       control.Write,
			AfterCrash: ts.loops.StopAfterCrash,
			Description: "Ends one of your loops with its agent, and gives its report. What the agent has " +
				"changed stays.",
			Keywords: "cancel abort run codex agent",
			Uses: "stop, halt, call off the coding agent, Codex, autopilot or autonomous loop; enough, make " +
				"it quit working",
		}, ts.planStop),
	}
}

// Project is the argument that names a project.
type Project struct {
	ProjectDir string `json:"project_dir" desc:"The project's folder."`
}

func (p Project) resolve(call tool.Call, use tool.Use) (string, error) {
	dir, err := call.Path(p.ProjectDir, use)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fault.Errorf(fault.InvalidArgument, "project_dir must be a folder, and %s is not", dir)
	}
	return dir, nil
}

// Limits is the arguments that say how much an agent may do.
type Limits struct {
	Sandbox        string `json:"sandbox,omitempty" enum:"read-only,workspace-write,danger-full-access" desc:"Codex's own sandbox. Default: workspace-write."`
	ApprovalPolicy string `json:"approval_policy,omitempty" enum:"on-request,never" desc:"What becomes of a prompt that asks to push, deploy, destroy or read secrets: on-request (default) puts it to the user, never refuses it."`
}

// resolveDir fills in the defaults, and resolves the folder that the agent is let into.
func (l *Limits) resolveDir(call tool.Call, project Project) (string, error) {
	l.Sandbox = cmp.Or(l.Sandbox, loop.WorkspaceWrite)
	l.ApprovalPolicy = cmp.Or(l.ApprovalPolicy, loop.OnRequest)
	if l.Sandbox == loop.FullAccess && l.ApprovalPolicy == loop.Never {
		return "", fault.Errorf(fault.InvalidArgument, "sandbox %s is refused together with approval_policy %s",
			loop.FullAccess, loop.Never).
			WithHint("Use %s, or %s.", loop.WorkspaceWrite, loop.OnRequest)
	}
	use := tool.Edit
	if l.Sandbox == loop.ReadOnly {
		use = tool.Read
	}
	dir, err := project.resolve(call, use)
	if err != nil {
		return "", err
	}
	_, err = config.ResolveWorkspace(dir) // it refuses a folder as wide as the user's home
	return dir, err
}

// agentEffect is the effect of starting a coding agent.
func agentEffect(dir, sandbox string) tool.Effect {
	return tool.Effect{Kind: tool.Extend, Target: "a coding agent (" + sandbox + ") in " + dir}
}
