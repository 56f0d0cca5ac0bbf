package code

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/outline"
)

type fileArgs struct {
	Path string `json:"path" desc:"A source file."`
	Paging
}

func (ts toolset) documentSymbols() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "document_symbols",
		Risk: control.Read,
		Description: "Outlines a source file: each class, function, method, type and constant with its lines and " +
			"signature, members indented. Choose it over reading a long file. It knows " + outline.Supported + ".",
		Keywords: "outline structure overview definitions list functions classes",
		Uses: "which functions, classes, methods or types are in this file or module; outline, table of " +
			"contents, skeleton, structure, signatures, what does it define",
	}, func(_ context.Context, call tool.Call, args fileArgs) (*tool.Plan, error) {
		return planRead(call, args.Path, "Outline", func(_ context.Context, path string) (*tool.Result, error) {
			_, parsed, err := ts.parse(path)
			if err != nil {
				return nil, err
			}
			var lines []string
			for _, symbol := range parsed.Symbols {
				lines = append(lines, fmt.Sprintf("%s%s %s %s: %s", strings.Repeat("  ", symbol.Depth),
					lineRange(&symbol), symbol.Kind, symbol.Qualified, symbol.Signature))
			}
			summary := "Found " + tool.Counted(len(lines), "symbol", "symbols") + " in " + path
			return args.page(&tool.Result{Summary: summary, Warnings: parseWarnings(parsed)}, 500, lines, ""), nil
		})
	})
}

type findArgs struct {
	Path string `json:"path" desc:"The folder or file to look in."`
	Name string `json:"name" desc:"The exact name, alone or as Type.method."`
	Kind string `json:"kind,omitempty" enum:"function,method,class,struct,interface,enum,type,field,variable,constant,macro,module" desc:"function includes methods; class and type include structs, interfaces and enums."`
	Paging
}

func (args findArgs) wants(kind outline.Kind) bool {
	switch wanted := outline.Kind(args.Kind); wanted {
	case "", kind:
		return true
	case outline.Function:
		return kind.Callable()
	case outline.Class, outline.Type:
		return slices.Contains([]outline.Kind{outline.Class, outline.Struct, outline.Interface, outline.Enum}, kind)
	default:
		return wanted == outline.Variable && kind == outline.Constant
	}
}

func (ts toolset) findSymbol() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "find_symbol",
		Risk: control.Read,
		Description: "Finds where a function, class, method, type or constant is defined under a folder, with its " +
			"lines and signature. It goes by the name alone and needs no language server; unlike a text search it " +
			"gives no uses or comments.",
		Keywords: "definition declaration locate lookup where defined",
		Uses: "where is the function, class or type called this defined, declared, implemented; which file " +
			"has it, where does it live; locate by name",
	}, func(_ context.Context, call tool.Call, args findArgs) (*tool.Plan, error) {
		name, err := parseName(args.Name)
		if err != nil {
			return nil, err
		}
		find := func(ctx context.Context, path string) (*tool.Result, error) {
			tree, err := ts.index.Scan(ctx, path, call)
			if err != nil {
				return nil, err
			}
			found, err := tree.Find(ctx, name)
			if err != nil {
				return nil, err
			}
			var lines []string
			for _, definition := range found {
				if args.wants(definition.Kind) {
					lines = append(lines, describe(call, definition.File.Path, definition.Symbol))
				}
			}
			result := &tool.Result{
				Summary: fmt.Sprintf("Found %s of %s in %s",
					tool.Counted(len(lines), "definition", "definitions"), name, path),
				Warnings: skippedWarnings(tree),
			}
			if len(lines) == 0 {
				result.NextActions = []string{
					"The name must be whole and in the right case. search_files finds a part of one.",
				}
			}
			return args.page(result, 50, lines, byName), nil
		}
		return planRead(call, args.Path, "Find a symbol in", find)
	})
}

func parseName(typed string) (outline.Name, error) {
	name := outline.ParseName(typed)
	if name.Last() == "" || len(name) > 1000 {
		return "", fault.Errorf(fault.InvalidArgument, "%.80q is not the name of a symbol", typed).
			WithHint("Write it as name or Type.method.")
	}
	return name, nil
}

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
