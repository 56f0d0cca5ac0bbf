package langserver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/lsp"
)

// Action is a code action as the server offered it.
type Action = lsp.Verbatim[lsp.CodeAction]

// editingCommands do nothing but ask the client for an edit. Any other command
// could change files or run programs behind the gate's back.
var editingCommands = []string{
	"gopls.apply_fix", "gopls.change_signature", "gopls.extract_to_new_file", "gopls.add_test", "gopls.modify_tags",
	"gopls.add_import",
	"_typescript.applyRefactoring", "_typescript.applyWorkspaceEdit", "_typescript.organizeImports",
	"pyright.organizeimports", "clangd.applyTweak", "clangd.applyFix",
}

func onlyEdits(action lsp.CodeAction) bool {
	var deferred lsp.Command // gopls keeps the command here until it is resolved
	_ = json.Unmarshal(action.Data, &deferred)
	command := cmp.Or(action.Runs().Command, deferred.Command)
	if action.Edit != nil || command == "" {
		return action.Disabled == nil
	}
	// typescript-language-server makes the new file of a move by itself.
	return action.Disabled == nil && slices.Contains(editingCommands, command) &&
		!strings.HasPrefix(action.Kind, "refactor.move")
}

// Actions lists what the server offers for a range of an open document.
func (s *Session) Actions(ctx context.Context, source *codebase.Source, at lsp.Range) (actions []Action, err error) {
	problems, err := s.Diagnose(ctx, source)
	if err != nil {
		return nil, err
	}
	type actionContext struct {
		Diagnostics Diagnostics `json:"diagnostics"`
		Only        []string    `json:"only,omitempty"`
	}
	here := actionContext{Diagnostics: Diagnostics{}}
	places := []lsp.Range{at}
	for _, problem := range problems {
		if r := problem.Value.Range; r.Start.Line <= at.End.Line && r.End.Line >= at.Start.Line {
			here.Diagnostics = append(here.Diagnostics, problem)
			places = append(places, r)
		}
	}
	// A fix is offered only at its own problem, and an action on the whole file only when asked for.
	for i, place := range append(places, at) {
		if i == len(places) {
			here.Only = []string{"source.organizeImports"}
		}
		offered, err := Ask[[]Action](ctx, s, "textDocument/codeAction", lsp.Params{
			Document: lsp.Document{URI: lsp.URIOf(source.Path)},
			Range:    &place,
			Context:  lsp.Encode(here),
		})
		if err != nil {
			return nil, err
		}
		for _, action := range offered {
			known := slices.ContainsFunc(actions, func(a Action) bool { return a.Value.Title == action.Value.Title })
			if !known && onlyEdits(action.Value) {
				actions = append(actions, action)
			}
		}
	}
	return actions, nil
}

// EditOf finds out what an action would change, and changes nothing.
func (s *Session) EditOf(ctx context.Context, action Action) (edit lsp.WorkspaceEdit, err error) {
	if action.Value.Edit == nil && action.Value.Data != nil {
		if action, err = Ask[Action](ctx, s, "codeAction/resolve", action); err != nil {
			return edit, err
		}
	}
	command := action.Value.Runs()
	if action.Value.Edit != nil {
		return *action.Value.Edit, nil
	}
	if !slices.Contains(editingCommands, command.Command) {
		return edit, fault.Errorf(fault.Unavailable,
			"%s would carry out %q by itself, so it cannot be previewed or undone", s.Name(), action.Value.Title)
	}
	s.updateNotices(func(n *notices) { n.edits = nil })
	if _, err = Ask[json.RawMessage](ctx, s, "workspace/executeCommand", command); err != nil {
		return edit, err
	}
	s.updateNotices(func(n *notices) {
		for _, asked := range n.edits {
			edit.DocumentChanges = append(edit.DocumentChanges, asked.Steps()...)
		}
	})
	return edit, nil
}
