package files

import (
	"context"
	"fmt"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// CheckPlanner plans a shell command whose Run ends within the call, and fails
// unless the command succeeds.
type CheckPlanner func(ctx context.Context, call tool.Call, command, cwd string) (*tool.Plan, error)

type refactorArgs struct {
	Edits             []replacement `json:"edits" desc:"Made in order, so a later edit sees the result of an earlier one."`
	ValidationCommand string        `json:"validation_command,omitempty" desc:"A shell command that must succeed within about 45 seconds, such as a build."`
	Cwd               string        `json:"cwd,omitempty" desc:"Where the command runs; the workspace by default."`
	editOptions
}

// filesData is the reply to a change of several files.
type filesData struct {
	Files []changedFile `json:"files"`
}

type changedFile struct {
	Path   string `json:"path"`
	Change string `json:"change"` // created, modified, renamed or deleted
	SHA256 string `json:"sha256,omitempty"`
}

func safeRefactor(planCheck CheckPlanner, checkAfterCrash tool.CrashCheck) *tool.Tool {
	return tool.New(tool.Spec{
		Name:       "safe_refactor",
		Risk:       control.Write,
		AfterCrash: checkAfterCrash,
		Description: "Make many exact replacements, in one file or several, as a single change: all or none. " +
			"With validation_command it then runs a check, and takes the edits back if that fails.",
		Keywords: "multi edit rename atomic transaction rollback verify",
		Uses: "several edits across multiple files atomically, all or nothing; revert or back out if the build, " +
			"check or tests fail or break; risky change with a safety net",
	}, func(ctx context.Context, call tool.Call, args refactorArgs) (*tool.Plan, error) {
		plan, err := args.planEdits(ctx, call)
		if err != nil || args.ValidationCommand == "" {
			return plan, err
		}
		if planCheck == nil {
			return nil, fault.Errorf(fault.Unavailable, "commands cannot be run here").
				WithHint("Leave validation_command out.")
		}
		check, err := planCheck(ctx, call, args.ValidationCommand, args.Cwd)
		if err != nil {
			return nil, err
		}
		return withCheck(plan, check), nil
	})
}

func (args refactorArgs) planEdits(ctx context.Context, call tool.Call) (*tool.Plan, error) {
	if len(args.Edits) == 0 {
		return nil, fault.Errorf(fault.InvalidArgument, "edits is empty")
	}
	var drafts []*draft
	byPath := map[string]*draft{}
	for i, edit := range args.Edits {
		path, err := call.Path(edit.Path, tool.Edit)
		d := byPath[fspath.Key(path)]
		if err == nil && d == nil {
			d, err = openText(call, path, "", "")
			drafts = append(drafts, d)
			byPath[fspath.Key(path)] = d
		}
		if err == nil {
			err = edit.applyTo(d)
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			failure := *tool.Explain(err)
			failure.Message = fmt.Sprintf("edits[%d]: %s; no file was changed", i, failure.Message)
			return nil, &failure
		}
	}
	b := &planBuilder{editOptions: args.editOptions}
	var data filesData
	for _, d := range drafts {
		if err := b.write(d, d.path); err != nil {
			return nil, err
		}
		data.Files = append(data.Files, changedFile{d.path, "modified", d.data().SHA256})
	}
	what := tool.Counted(len(args.Edits), "edit", "edits") + " in " + nameFiles(data.Files)
	return b.plan("Make "+what, &tool.Result{Summary: "Made " + what, Data: data}), nil
}

func nameFiles(files []changedFile) string {
	if len(files) == 1 {
		return files[0].Path
	}
	return fmt.Sprint(len(files), " files")
}

// withCheck runs a check after the edits. Its failure makes the gate take them back.
func withCheck(edits, check *tool.Plan) *tool.Plan {
	plan := *edits
	plan.Summary += ", then run a check"
	plan.Effects = check.Effects
	plan.UndoNote = "The edits can be undone, and are if the check fails. What the command itself does cannot."
	plan.Preview.Command = check.Preview.Command
	plan.Preview.Dir = check.Preview.Dir
	plan.Preview.Notes = slices.Concat(edits.Preview.Notes, check.Preview.Notes)
	plan.Run = func(ctx context.Context, operationID string) (*tool.Result, error) {
		checked, err := check.Run(ctx, operationID)
		if err != nil {
			return nil, err
		}
		if len(checked.Errors) > 0 {
			checked.Summary = "The check failed" // the gate adds what became of the edits
			return checked, nil
		}
		edited, err := edits.Run(ctx, operationID)
		if err != nil {
			return nil, err
		}
		result := *edited
		result.Summary += "; the check passed"
		result.Text = slices.Concat(edited.Text, checked.Text)
		result.Warnings = slices.Concat(edited.Warnings, checked.Warnings)
		return &result, nil
	}
	return &plan
}
