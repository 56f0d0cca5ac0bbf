package code

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/run/langserver"
)

const needsServer = " It asks the project's language server."

// planQuestion plans a question about a name. The answer is found while planning,
// since that is when a server may be started and a further path be asked for.
func (ts toolset) planQuestion(
	ctx context.Context,
	call tool.Call,
	args SymbolRef,
	ask func(*question) (*tool.Result, error),
) (*tool.Plan, error) {
	path, err := call.Path(args.Path, tool.Read)
	if err != nil {
		return nil, err
	}
	at, err := ts.findName(ctx, call, path, args)
	if err != nil {
		return nil, err
	}
	var result *tool.Result
	err = ts.withServer(ctx, call, at, func(q *question) (err error) {
		result, err = ask(q)
		if err == nil {
			result.Warnings = append(result.Warnings, q.warnings()...)
		}
		return err
	})
	return &tool.Plan{Summary: "Ask the language server about a name in " + path, Run: tool.Reply(result)}, err
}

// definitions puts the files that define the name under policy, so that the
// user is asked about one in a library outside the workspace.
func (q *question) definitions(ctx context.Context) ([]lsp.Location, error) {
	found, err := langserver.Ask[lsp.List[lsp.Location]](ctx, q.Session, "textDocument/definition", q.params())
	for _, location := range found {
		if err == nil && q.Visible(location.URI) == "" && strings.HasPrefix(string(location.URI), "file:") {
			_, err = q.call.Path(string(location.URI), tool.Read)
		}
	}
	return found, err
}

func (q *question) unknown() error {
	return fault.Errorf(fault.NotFound, "%s knows nothing of %s at %s",
		q.Name(), q.name, place{q.Source, q.at}.label(q.call)).
		WithHint(
			"Pass line to pick another occurrence. language_diagnostics shows whether the file and its imports load.")
}

func (ts toolset) symbolDefinition() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "symbol_definition",
		Risk:        control.Read,
		Description: "Finds the definition that a name in a file really refers to, also in a library." + needsServer,
		Keywords:    "go to declaration resolve lsp",
		Uses: "go to, jump to the definition or declaration of the name at this line; where does this come " +
			"from, what does it refer to, point to, resolve to",
	}, func(ctx context.Context, call tool.Call, args SymbolRef) (*tool.Plan, error) {
		return ts.planQuestion(ctx, call, args, func(q *question) (*tool.Result, error) {
			found, err := q.definitions(ctx)
			if err != nil {
				return nil, err
			}
			if len(found) == 0 {
				return nil, q.unknown()
			}
			lines := q.lines(found)
			return Paging{}.page(&tool.Result{
				Summary: "Found " + tool.Counted(len(lines), "definition", "definitions") + " of " + q.name,
			}, 50, lines, ""), nil
		})
	})
}

type referencesArgs struct {
	SymbolRef
	Paging
}

func (q *question) references(ctx context.Context) ([]lsp.Location, error) {
	if err := q.Widen(ctx, q.name); err != nil {
		return nil, err
	}
	params := q.params()
	params.Context = json.RawMessage(`{"includeDeclaration":true}`)
	found, err := langserver.Ask[[]lsp.Location](ctx, q.Session, "textDocument/references", params)
	if err == nil && len(found) == 0 {
		err = q.unknown()
	}
	return found, err
}

func (ts toolset) symbolReferences() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "symbol_references",
		Risk: control.Read,
		Description: "Lists a symbol's definition and every use of it as path:line:column, and nothing else of the " +
			"same name." + needsServer,
		Keywords: "usages find all callers where used lsp",
		Uses: "where is this variable, function, field or class used, referenced; all usages, uses, every " +
			"place; is it unused, dead code, safe to remove",
	}, func(ctx context.Context, call tool.Call, args referencesArgs) (*tool.Plan, error) {
		return ts.planQuestion(ctx, call, args.SymbolRef, func(q *question) (*tool.Result, error) {
			found, err := q.references(ctx)
			if err != nil {
				return nil, err
			}
			lines := q.lines(found)
			return args.page(&tool.Result{
				Summary: "Found " + tool.Counted(len(lines), "reference", "references") + " to " + q.name,
			}, 100, lines, ""), nil
		})
	})
}

func (ts toolset) symbolHover() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "symbol_hover",
		Risk:        control.Read,
		Description: "Gives a name's inferred type or signature, and its documentation." + needsServer,
		Keywords:    "type info docs docstring lsp",
		Uses: "what type is this variable or expression; what does it return, which parameters does it take; " +
			"its signature, documentation, docstring, docs, tooltip",
	}, func(ctx context.Context, call tool.Call, args SymbolRef) (*tool.Plan, error) {
		return ts.planQuestion(ctx, call, args, func(q *question) (*tool.Result, error) {
			if _, err := q.definitions(ctx); err != nil { // the answer quotes them
				return nil, err
			}
			hover, err := langserver.Ask[lsp.Hover](ctx, q.Session, "textDocument/hover", q.params())
			if err != nil {
				return nil, err
			}
			if len(hover.Contents) == 0 {
				return nil, q.unknown()
			}
			result := &tool.Result{Summary: "Described " + q.name + " at " + place{q.Source, q.at}.label(call)}
			for _, text := range hover.Contents {
				result.Text = append(result.Text, strings.TrimSpace(string(text)))
			}
			return result, nil
		})
	})
}

type hierarchyArgs struct {
	SymbolRef
	Direction string `json:"direction,omitempty" enum:"incoming,outgoing,both" desc:"both by default."`
	Paging
}

func (ts toolset) callHierarchy() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "call_hierarchy",
		Risk: control.Read,
		Description: "Lists the functions that call a function, with the place of each call, and those that it calls." +
			needsServer,
		Keywords: "callers callees incoming outgoing call graph lsp",
		Uses: "who calls this function, what does it call or invoke; callers, callees, call chain, tree, " +
			"graph, incoming and outgoing, trace",
	}, func(ctx context.Context, call tool.Call, args hierarchyArgs) (*tool.Plan, error) {
		return ts.planQuestion(ctx, call, args.SymbolRef, func(q *question) (*tool.Result, error) {
			var callers, callees []string
			var err error
			if args.Direction != "outgoing" {
				callers, err = q.callers(ctx)
			}
			if args.Direction != "incoming" && err == nil {
				callees, err = q.callees(ctx)
			}
			summary := fmt.Sprintf("Found %s of %s, and %s",
				tool.Counted(len(callers), "call", "calls"), q.name, tool.Counted(len(callees), "callee", "callees"))
			return args.page(&tool.Result{Summary: summary}, 100, slices.Concat(callers, callees), ""), err
		})
	})
}

// callers are the references that are calls. The protocol's own request for
// them stops, in TypeScript, at the edge of a package.
func (q *question) callers(ctx context.Context) (lines []string, err error) {
	found, err := q.references(ctx)
	for _, p := range q.places(found) {
		parsed, err := p.Outline()
		if err != nil {
			return nil, err
		}
		name := "(top level)"
		if in := parsed.Enclosing(p.at); in != nil {
			name = in.Qualified
		}
		if parsed.IsCall(p.at) {
			lines = append(lines, fmt.Sprintf("caller %s %s: %s", name, p.label(q.call), excerpt(p.Source, p.at)))
		}
	}
	return lines, err
}

func (q *question) callees(ctx context.Context) (lines []string, err error) {
	items, err := langserver.Ask[[]json.RawMessage](ctx, q.Session, "textDocument/prepareCallHierarchy", q.params())
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, q.unknown()
	}
	calls, err := langserver.Ask[[]struct{ To lsp.CallItem }](ctx, q.Session, "callHierarchy/outgoingCalls",
		map[string]json.RawMessage{"item": items[0]})
	var ofLibraries []string
	for _, call := range calls {
		list := &lines
		if q.Tree.File(q.Tree.Rel(q.Visible(call.To.URI))) == nil {
			list = &ofLibraries
		}
		for _, line := range q.lines([]lsp.Location{{URI: call.To.URI, Range: call.To.Selection}}) {
			*list = append(*list, "callee "+call.To.Name+" "+line)
		}
	}
	slices.Sort(lines)
	slices.Sort(ofLibraries)
	return slices.Compact(append(lines, ofLibraries...)), err
}
