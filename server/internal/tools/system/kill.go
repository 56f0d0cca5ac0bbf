package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/opstate"
)

type killer struct{ isWorker func(pid int) bool }

type killArgs struct {
	ProcessID
	Force bool `json:"force,omitempty" desc:"Kill it at once rather than ask it to end. Windows always does."`
}

type killed struct {
	ProcessID
	Name  string `json:"name"`
	Ended bool   `json:"ended"`
}

func (k killer) plan(ctx context.Context, _ tool.Call, args killArgs) (*tool.Plan, error) {
	details, err := describe(ctx, args.PID)
	if err != nil {
		return nil, err
	}
	id, ok := proc.Identify(int(args.PID))
	if !ok {
		return nil, fault.Errorf(fault.Denied, "process %d (%s) has already ended or belongs to the system",
			args.PID, details.Name)
	}
	name := fmt.Sprintf("process %d (%s)", args.PID, details.Name)
	// The target holds its start time, so that an Allow never passes to a later owner of the pid.
	effect := tool.Effect{Kind: tool.Irreversible, Target: id.String()}
	if k.isOurs(id.PID, details) {
		effect = tool.Effect{Kind: tool.Own, Target: name}
	}
	end := id.Terminate
	if args.Force {
		end = id.Kill
	}
	return &tool.Plan{
		Summary:  "End " + name,
		Effects:  []tool.Effect{effect},
		Evidence: id.String(),
		Preview: control.Preview{Notes: []string{
			"Its command: " + activity.Redact(details.Command), "Its user: " + details.User,
			"Work that it has not saved is lost.",
		}},
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			err := end()
			switch {
			case errors.Is(err, os.ErrProcessDone):
				return nil, fault.Errorf(fault.NotFound, "%s has ended by itself", name)
			case err != nil:
				return nil, fault.Errorf(fault.Denied, "the system refused to end %s: %v", name, err).
					WithHint("It may belong to another user or run elevated.")
			}
			deadline := time.Now().Add(3 * time.Second)
			for id.Alive() && ctx.Err() == nil && time.Now().Before(deadline) {
				time.Sleep(10 * time.Millisecond)
			}
			data := killed{ProcessID: args.ProcessID, Name: details.Name, Ended: !id.Alive()}
			if !data.Ended {
				return &tool.Result{
					Summary:     "Asked " + name + " to end, but it still runs",
					Data:        data,
					NextActions: []string{"Repeat with force."},
				}, nil
			}
			return &tool.Result{Summary: "Ended " + name, Data: data}, nil
		},
	}, nil
}

// KillAfterCrash says whether a kill that was cut short took effect, from its plan's evidence.
func KillAfterCrash(step opstate.Interrupted) (opstate.State, string) {
	id, _ := proc.ParseID(step.Evidence) // an id that does not parse counts as not alive
	if id.Alive() {
		return opstate.NotDone, fmt.Sprintf("Process %d still runs.", id.PID)
	}
	return opstate.Done, fmt.Sprintf("Process %d has gone.", id.PID)
}

// isOurs covers the server, its workers, and the bridges and other copies of the program.
func (k killer) isOurs(pid int, details processDetails) bool {
	// Linux takes a thread's number for its process's.
	_, err := os.Stat(fmt.Sprintf("/proc/self/task/%d", pid))
	if err == nil || pid == os.Getpid() || k.isWorker(pid) {
		return true
	}
	theirs, err := os.Stat(details.Executable)
	ours, _ := os.Stat(orZero(os.Executable()))
	name := strings.TrimSuffix(strings.ToLower(details.Name), ".exe")
	return err == nil && os.SameFile(theirs, ours) || name == "deskhand" || name == "deskhandw"
}
