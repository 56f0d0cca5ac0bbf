package code

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/run/langserver"
)

type actionArgs struct {
	Path    string `json:"path" desc:"A source file."`
	Line    int    `json:"line" min:"1" desc:"The line of the problem, or the first to refactor."`
	EndLine int    `json:"end_line,omitempty" min:"0" desc:"The last line to refactor."`
	Title   string `json:"title,omitempty" desc:"The action's title, or a part of it. Without it, the actions are only listed."`
}

func (ts toolset) applyCodeAction() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "apply_code_action",
		Risk: control.Write,
		Description: "Lists or applies the quick fixes and refactorings on offer at a line, such as adding an import " +
			"or extracting a function, as one change that can be undone." + needsServer,
		Keywords: "quickfix organize imports extract inline autofix lsp",
		Uses: "quick fix, auto fix, light bulb, suggestion; add the missing import, organise imports, remove " +
			"unused; extract into a function or variable, inline",
	}, func(ctx context.Context, call tool.Call, args actionArgs) (plan *tool.Plan, err error) {
		path, err := call.Path(args.Path, tool.Edit)
		if err != nil {
			return nil, err
		}
		source, err := ts.index.Read(path)
		if err != nil {
			return nil, err
		}
		args.EndLine = max(args.EndLine, args.Line)
		if args.EndLine > len(source.Lines) {
			return nil, fault.Errorf(fault.InvalidArgument, "%s has no line %d", path, args.EndLine)
		}
		err = ts.withServer(ctx, call, nameSite{Source: source}, func(q *question) error {
			plan, err = q.act(ctx, args)
			return err
		})
		return plan, err
	})
}

func (q *question) act(ctx context.Context, args actionArgs) (*tool.Plan, error) {
	first := q.Line(args.Line)
	start := q.Lines[args.Line-1] + len(first) - len(strings.TrimLeft(first, " \t"))
	end := q.Lines[args.EndLine-1] + len(q.Line(args.EndLine))
	lines := lsp.Range{Start: lsp.PositionOf(q.Text, q.Lines, start), End: lsp.PositionOf(q.Text, q.Lines, end)}
	actions, err := q.Actions(ctx, q.Source, lines)
	if err != nil {
		return nil, err
	}
	if args.Title == "" {
		result := &tool.Result{
			Summary: fmt.Sprintf("Found %s at line %d, and applied none",
				tool.Counted(len(actions), "action", "actions"), args.Line),
			Text: []string{titles(actions)},
		}
		if len(actions) > 0 {
			result.NextActions = []string{"Repeat the call with one as title."}
		}
		return &tool.Plan{Summary: "List the code actions in " + q.Path, Run: tool.Reply(result)}, nil
	}
	var title string
	files, err := q.change(func() (lsp.WorkspaceEdit, error) {
		if q.askAgain {
			if actions, err = q.Actions(ctx, q.Source, lines); err != nil {
				return lsp.WorkspaceEdit{}, err
			}
		}
		action, err := pick(actions, args.Title)
		title = action.Value.Title
		if err != nil {
			return lsp.WorkspaceEdit{}, err
		}
		return q.EditOf(ctx, action)
	}, nil)
	if err != nil {
		return nil, err
	}
	result := &tool.Result{Summary: fmt.Sprintf("Applied %q to %s", title, tool.Counted(len(files), "file", "files"))}
	if len(files) == 0 {
		result.Summary = fmt.Sprintf("%q has nothing to change", title)
	}
	return planRewrites(files, "Apply a code action", result)
}

func titles(actions []langserver.Action) string {
	var text strings.Builder
	for _, action := range actions {
		text.WriteString(action.Value.Title + "\n")
	}
	return text.String()
}

func pick(actions []langserver.Action, title string) (langserver.Action, error) {
	matching := slices.DeleteFunc(slices.Clone(actions), func(a langserver.Action) bool {
		return !strings.Contains(strings.ToLower(a.Value.Title), strings.ToLower(title))
	})
	matching = prefer(matching, func(a langserver.Action) bool { return strings.EqualFold(a.Value.Title, title) })
	switch len(matching) {
	case 0:
		return langserver.Action{}, fault.Errorf(fault.NoMatch, "no action there is titled %.80q", title).
			WithHint("There are %d:\n%s", len(actions), titles(actions))
	case 1:
		return matching[0], nil
	}
	return langserver.Action{},
		fault.Errorf(fault.Ambiguous, "%d actions there have %.80q in their title", len(matching), title).
			WithHint("They are:\n%s", titles(matching))
}
