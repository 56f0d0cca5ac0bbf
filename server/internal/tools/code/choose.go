package code

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/outline"
)

// DefinitionRef picks a definition.
type DefinitionRef struct {
	Path   string `json:"path" desc:"The file that defines it, or a folder to look in."`
	Symbol string `json:"symbol" desc:"Its name, or Type.method."`
	Line   int    `json:"line,omitempty" min:"0" desc:"A line of it, to choose among several."`
}

// chosen is the definitions of one qualified name in one file: several if it is overloaded.
type chosen struct {
	*codebase.Source
	parsed  *outline.File
	symbols []*outline.Symbol
}

// choose finds what a name means in a resolved file or folder.
func (ts toolset) choose(ctx context.Context, call tool.Call, path, typed string, line int) (*chosen, error) {
	name, err := parseName(typed)
	if err != nil {
		return nil, err
	}
	tree, err := ts.index.Scan(ctx, path, call)
	if err != nil {
		return nil, err
	}
	found, err := tree.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	if line > 0 {
		found = slices.DeleteFunc(found, func(f codebase.Definition) bool {
			return line < f.FirstLine || line > f.EndLine
		})
	}
	if len(found) == 0 {
		return nil, ts.noSuchSymbol(tree, path, name, line)
	}
	found = prefer(found, func(f codebase.Definition) bool { return f.Qualified == string(name) })
	// A class before its constructors, and a definition before its prototype in a header.
	found = prefer(found, func(f codebase.Definition) bool {
		return !strings.HasSuffix("."+f.Qualified, "."+f.Name+"."+f.Name)
	})
	first := prefer(found, func(f codebase.Definition) bool { return f.Body.End > 0 })[0]
	isAmbiguous := slices.ContainsFunc(found, func(f codebase.Definition) bool {
		return f.Qualified != first.Qualified || f.File != first.File && (f.Body.End > 0 || first.Body.End == 0)
	})
	if isAmbiguous {
		var lines []string
		for _, f := range found {
			lines = append(lines, describe(call, f.File.Path, f.Symbol))
		}
		return nil, ambiguous(typed, lines)
	}
	c := new(chosen)
	if c.Source, c.parsed, err = ts.parse(first.File.Path); err != nil {
		return nil, err
	}
	for _, symbol := range codebase.Named(c.parsed, c.Path, name) {
		if symbol.Qualified == first.Qualified && (line == 0 || symbol.FirstLine <= line && line <= symbol.EndLine) {
			c.symbols = append(c.symbols, symbol)
		}
	}
	if len(c.symbols) == 0 {
		return nil, fault.Errorf(fault.StaleFile, "%s changed while it was read", c.Path).WithHint("Repeat the call.")
	}
	return c, nil
}

// prefer gives the items that match, unless none does.
func prefer[T any](items []T, match func(T) bool) []T {
	kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) })
	if len(kept) > 0 {
		return kept
	}
	return items
}

func ambiguous(name string, candidates []string) error {
	return fault.Errorf(fault.Ambiguous, "%s has %d definitions", name, len(candidates)).
		WithHint("Give its file as path, qualify it as Type.method, or pass line:\n%s",
			strings.Join(candidates[:min(len(candidates), 10)], "\n"))
}

func (ts toolset) noSuchSymbol(tree *codebase.Tree, path string, name outline.Name, line int) error {
	failure := fault.Errorf(fault.NotFound, "%s does not define %s", path, name)
	if line > 0 {
		failure.Message += fmt.Sprintf(" at line %d", line)
	}
	if tree.Root == path {
		hints := append(skippedWarnings(tree), "search_files finds a part of a name.")
		return failure.WithHint("%s", strings.Join(hints, " "))
	}
	_, parsed, err := ts.parse(path)
	if err != nil {
		return err
	}
	var names []string
	for _, symbol := range parsed.Symbols {
		if len(names) < 30 && symbol.Kind != outline.Field && symbol.Kind != outline.Test &&
			!slices.Contains(names, symbol.Qualified) {
			names = append(names, symbol.Qualified)
		}
	}
	return failure.WithHint("Give a folder as path to look further. This file's first symbols are: %s",
		strings.Join(names, ", "))
}
