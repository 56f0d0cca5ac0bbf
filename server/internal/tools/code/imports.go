package code

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/outline"
)

func (ts toolset) findImports() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "find_imports",
		Risk: control.Read,
		Description: "Lists what a source file imports, and the project's file that each import leads to, through " +
			"path aliases and workspace packages. For the files that import it, use dependency_graph.",
		Keywords: "require include use modules dependencies resolve",
		Uses: "what does this file import, require, include, use, pull in or depend on; its libraries, " +
			"modules, packages",
	}, func(_ context.Context, call tool.Call, args fileArgs) (*tool.Plan, error) {
		list := func(ctx context.Context, path string) (*tool.Result, error) {
			source, parsed, err := ts.parse(path)
			if err != nil {
				return nil, err
			}
			tree, err := ts.project(ctx, call, path)
			if err != nil {
				return nil, err
			}
			resolver := tree.Resolver()
			file := fileIn(tree, source)
			var lines []string
			for _, imported := range parsed.Imports {
				name := cmp.Or(imported.Path, excerpt(source, imported.Start))
				if len(imported.Members) > 0 {
					name += " (" + strings.Join(imported.Members, ", ") + ")"
				}
				lines = append(lines, fmt.Sprintf("%d %s -> %s",
					imported.Line, name, destination(call, tree, resolver.Resolve(file, imported))))
			}
			summary := "Found " + tool.Counted(len(lines), "import", "imports") + " in " + path
			return args.page(&tool.Result{Summary: summary, Warnings: parseWarnings(parsed)}, 200, lines, ""), nil
		}
		return planRead(call, args.Path, "List the imports of", list)
	})
}

func destination(call tool.Call, tree *codebase.Tree, target codebase.Target) string {
	switch {
	case target.Unknown:
		return "unknown"
	case target.Folder != "":
		return tool.ShownPath(call, tree.Abs(target.Folder)) + "/"
	case len(target.Files) == 0:
		return "external"
	}
	var paths []string
	for _, file := range target.Files {
		paths = append(paths, tool.ShownPath(call, file.Path))
	}
	return joinFirst(paths, 8)
}

// joinFirst joins the first items, and counts the rest.
func joinFirst(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

type graphArgs struct {
	Path string `json:"path" desc:"A folder, for the imports of all its files; or a file, for its imports and its importers."`
	Paging
}

func (ts toolset) dependencyGraph() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "dependency_graph",
		Risk: control.Read,
		Description: "Shows which of a project's files import which, as lines of a -> b, c, with the import cycles. " +
			"Go is shown by package. Given a file, it shows what that imports and what imports it.",
		Keywords: "modules importers dependents circular architecture impact reverse",
		Uses: "how do the modules, packages or files depend on each other, connect, relate; circular imports, " +
			"cycles; map, architecture, coupling; who imports this",
	}, func(_ context.Context, call tool.Call, args graphArgs) (*tool.Plan, error) {
		follow := func(ctx context.Context, path string) (*tool.Result, error) {
			tree, err := ts.project(ctx, call, path)
			if err != nil {
				return nil, err
			}
			file := tree.File(tree.Rel(path))
			files := codebase.Sources(tree.Under(tree.Rel(path)))
			if len(files) == 0 {
				return nil, fault.Errorf(fault.NotFound, "%s has no source code that git does not ignore", path).
					WithHint("The languages are %s.", outline.Supported)
			}
			if file != nil {
				files = codebase.Select(tree.Files, func(f *codebase.File) bool {
					return f.In(file.Language.Family)
				})
			}
			graph, err := tree.Graph(ctx, files)
			if err != nil {
				return nil, err
			}
			edges := edgesOf(call, graph, file)
			var lines []string
			for _, cycle := range edges.cycles() {
				lines = append(lines, "cycle: "+joinFirst(cycle, 20))
			}
			summary := fmt.Sprintf("Followed the imports of %s in %s, and found %s",
				tool.Counted(len(files), "file", "files"), tree.Root, tool.Counted(len(lines), "cycle", "cycles"))
			for _, from := range slices.Sorted(maps.Keys(edges)) {
				lines = append(lines, from+" -> "+strings.Join(edges[from], ", "))
			}
			warnings := skippedWarnings(tree)
			if len(graph.Opaque) > 0 {
				warnings = append(warnings,
					fmt.Sprintf("Some imports of %s, such as %s, could not be followed.",
						tool.Counted(len(graph.Opaque), "file", "files"), graph.Opaque[0].Rel))
			}
			return args.page(&tool.Result{Summary: summary, Warnings: warnings}, 200, lines, ""), nil
		}
		return planRead(call, args.Path, "Follow the imports in", follow)
	})
}

// edges lead from a shown path to those that it imports.
type edges map[string][]string

// edgesOf gives all of a graph's edges, or those at one file.
func edgesOf(call tool.Call, graph *codebase.Graph, only *codebase.File) edges {
	node := func(file *codebase.File) string {
		if file.In(outline.Go) && !file.IsTest() {
			return tool.ShownPath(call, graph.Abs(file.Dir())) + "/"
		}
		return tool.ShownPath(call, file.Path)
	}
	all := edges{}
	for from, imports := range graph.Imports {
		for _, to := range imports {
			if only == nil || from == only || to == only {
				all[node(from)] = append(all[node(from)], node(to))
			}
		}
	}
	for from, to := range all {
		slices.Sort(to)
		all[from] = slices.Compact(to)
	}
	return all
}

// cycles gives the sets of nodes that all reach one another, by Tarjan's algorithm.
func (e edges) cycles() (cycles [][]string) {
	const done = math.MaxInt
	var stack []string
	low := map[string]int{}
	var visit func(string) int
	visit = func(node string) int {
		if seen, ok := low[node]; ok {
			return seen
		}
		depth := len(stack)
		stack = append(stack, node)
		low[node] = depth
		for _, next := range e[node] {
			low[node] = min(low[node], visit(next))
		}
		if low[node] == depth {
			for _, member := range stack[depth:] {
				low[member] = done
			}
			if len(stack) > depth+1 {
				cycles = append(cycles, slices.Sorted(slices.Values(stack[depth:])))
			}
			stack = stack[:depth]
		}
		return low[node]
	}
	for _, node := range slices.Sorted(maps.Keys(e)) {
		visit(node)
	}
	return cycles
}
