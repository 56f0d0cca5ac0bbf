package rewind

import (
	"context"
	"path/filepath"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/records"
)

// user is the person at the tray or the terminal.
var user = tool.Client{Name: access.User, User: true}

// carryOut takes an order through the gate as the user, under a tool's name. check may refuse the plan.
func (s *Service) carryOut(
	ctx context.Context,
	name, summary string,
	order Order,
	paths []string,
	check func(*Rewind) error,
) (rewind *Rewind, operationID string, _ error) {
	spec := tool.Spec{Name: name, Risk: control.Write, Description: summary}
	planning := tool.New(spec, func(ctx context.Context, call tool.Call, _ struct{}) (plan *tool.Plan, err error) {
		if plan, rewind, err = s.Plan(ctx, call, order, paths); err != nil {
			return nil, err
		}
		plan.Summary, plan.Run = summary, tool.Reply(&tool.Result{Summary: summary})
		return plan, check(rewind)
	})
	reply := s.Gate.Call(ctx, gate.Caller{Client: access.User}, tool.Request{Tool: name, Unlisted: planning})
	if !reply.OK {
		return nil, "", reply.Error
	}
	return rewind, reply.OperationID, nil
}

func anyPlan(*Rewind) error { return nil }

// dryRun plans an order for the user, who may see all.
func (s *Service) dryRun(ctx context.Context, order Order, paths []string) (*Rewind, error) {
	resolved, err := Resolve(paths)
	if err != nil {
		return nil, err
	}
	order.Paths = resolved
	return s.Prepare(ctx, order)
}

// Resolve spells the user's paths as the journal does.
func Resolve(paths []string) (resolved []string, _ error) {
	for _, typed := range paths {
		path, err := fspath.Expand(typed)
		if err != nil || !filepath.IsAbs(path) {
			return nil, fault.Errorf(fault.InvalidArgument, "%q is not an absolute path", typed)
		}
		path, err = fspath.Resolve(path, fspath.Options{KeepLastLink: true})
		if err != nil {
			return nil, fault.Errorf(fault.InvalidArgument, "%v", err)
		}
		resolved = append(resolved, path)
	}
	return resolved, nil
}

// RewindTask takes a task back at the user's word.
func (s *Service) RewindTask(ctx context.Context, id string, request control.RewindRequest) (control.Rewind, error) {
	t, err := s.Tasks.Get(ctx, records.Everyone, id)
	if err != nil {
		return control.Rewind{}, err
	}
	order, err := s.OfTask(ctx, user, t, request.To)
	if err != nil {
		return control.Rewind{}, err
	}
	view := control.Rewind{Summary: "Rewind " + order.What}
	isAsSeen := func(rewind *Rewind) error {
		if request.Seen == "" || request.Seen == rewind.fingerprint() {
			return nil
		}
		return fault.Errorf(fault.StaleFile, "the task or its files have changed since the rewind was shown").
			WithHint("Nothing was changed. Look at it again.")
	}
	var rewind *Rewind
	if request.DryRun || len(order.Steps) == 0 {
		rewind, err = s.dryRun(ctx, order, request.Paths)
	} else {
		rewind, view.OperationID, err = s.carryOut(ctx, "rewind_task", view.Summary, order, request.Paths, isAsSeen)
	}
	if err != nil {
		return control.Rewind{}, err
	}
	if len(rewind.Changes) == 0 {
		view.OperationID = "" // it has only noted that the operations are undone
	}
	view.Files = append([]control.ChangedFile{}, rewind.Files...)
	view.Refusal = rewind.Refusal()
	view.Notes = slices.Concat(slowCommandNotes(order.all, rewind.Reversal), rewind.Notes)
	view.Fingerprint = rewind.fingerprint()
	return view, nil
}
