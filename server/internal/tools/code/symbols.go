package code

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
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
