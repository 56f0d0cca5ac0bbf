package code

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
)

type summaryArgs struct {
	Path string `json:"path" desc:"The project's folder."`
}

var (
	entryPoints   = []string{"main", "__main__", "Main", "Program", "manage", "app", "cli", "server", "index", "lib"}
	guides        = []string{"README", "CONTRIBUTING", "AGENTS", "CLAUDE", "ARCHITECTURE"}
	parentFolders = []string{"src", "packages", "apps", "crates", "internal", "pkg", "cmd"}
)

func (ts toolset) projectSummary() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "project_summary",
		Risk: control.Read,
		Description: "Sums up a project: its languages, main folders, manifests, likely entry points, guides and " +
			"number of tests. Call it first in a code base that you do not know.",
		Keywords: "overview repository structure layout onboarding stack",
		Uses: "overview, tour, explain, introduce, get oriented in an unfamiliar project, repo or codebase; " +
			"what is it about, how is it organised or structured, which languages, tech stack, entry point; I am " +
			"new here",
	}, func(_ context.Context, call tool.Call, args summaryArgs) (*tool.Plan, error) {
		return planRead(call, args.Path, "Sum up", func(ctx context.Context, root string) (*tool.Result, error) {
			tree, err := ts.index.Scan(ctx, root, call)
			if err != nil {
				return nil, err
			}
			sources := codebase.Sources(tree.Files)
			named := func(match func(name, stem string, file *codebase.File) bool) []string {
				return shallowest(codebase.Select(tree.Files, func(f *codebase.File) bool {
					return !f.Below("testdata", "vendor", "fixtures") &&
						match(f.Name(), strings.TrimSuffix(f.Name(), path.Ext(f.Rel)), f)
				}))
			}
			var text strings.Builder
			row := func(title string, items []string) {
				if len(items) > 0 {
					fmt.Fprintf(&text, "%s: %s\n", title, joinFirst(items, 15))
				}
			}
			row("languages", sizes(sources, func(f *codebase.File) string { return f.Language.Name }))
			row("folders", sizes(sources, topFolder))
			row("manifests", named(func(name, _ string, _ *codebase.File) bool {
				return slices.Contains(codebase.Manifests, name) || name == "Makefile" || name == "Dockerfile" ||
					path.Ext(name) == ".csproj"
			}))
			row("entry points", named(func(_, stem string, f *codebase.File) bool {
				return f.Language != nil && slices.Contains(entryPoints, stem) && strings.Count(f.Rel, "/") < 4
			}))
			row("guides", named(func(_, stem string, f *codebase.File) bool {
				return f.Dir() == "." && slices.Contains(guides, strings.ToUpper(stem))
			}))
			tests := len(codebase.Select(sources, (*codebase.File).IsTest))
			return &tool.Result{
				Summary: fmt.Sprintf("%s has %s: %d of source code, %d of them tests",
					root, tool.Counted(len(tree.Files), "file", "files"), len(sources), tests),
				Text:     []string{text.String()},
				Warnings: skippedWarnings(tree),
			}, nil
		})
	})
}

// topFolder goes a level deeper in the folders that only hold others.
func topFolder(file *codebase.File) string {
	parts := strings.Split(file.Dir(), "/")
	if len(parts) > 1 && slices.Contains(parentFolders, parts[0]) {
		return parts[0] + "/" + parts[1] + "/"
	}
	return parts[0] + "/"
}

// sizes describes groups of files, the largest first.
func sizes(files []*codebase.File, group func(*codebase.File) string) (described []string) {
	counts := map[string]int{}
	lines := map[string]int{}
	for _, file := range files {
		name := group(file)
		counts[name]++
		lines[name] += file.Lines()
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(lines[b]-lines[a], cmp.Compare(a, b))
	})
	for _, name := range names {
		described = append(described,
			fmt.Sprintf("%s (%s, %s)",
				name, tool.Counted(counts[name], "file", "files"), tool.Counted(lines[name], "line", "lines")))
	}
	return described
}

func shallowest(files []*codebase.File) (rels []string) {
	for _, file := range files {
		rels = append(rels, file.Rel)
	}
	slices.SortStableFunc(rels, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return rels
}
