package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/fs/fschange"
)

type statusData struct {
	Root      string `json:"root"`
	Branch    string `json:"branch,omitempty"`
	Head      string `json:"head,omitempty"`
	Detached  bool   `json:"detached,omitempty"`
	Unborn    bool   `json:"unborn,omitempty"`
	Upstream  string `json:"upstream,omitempty"`
	Ahead     int    `json:"ahead,omitempty"`
	Behind    int    `json:"behind,omitempty"`
	Operation string `json:"operation,omitempty"`
	Clean     bool   `json:"clean"`

	Staged     int `json:"staged,omitempty"`
	Unstaged   int `json:"unstaged,omitempty"`
	Untracked  int `json:"untracked,omitempty"`
	Conflicted int `json:"conflicted,omitempty"`
}

var statusTool = declare(tool.Spec{
	Name: "git_status",
	Core: true,
	Description: "Gives a Git repository's branch and its changed files, as `git status --short` lists them. Choose " +
		"it before staging or committing.",
	Keywords: "changed modified untracked staged dirty branch working tree",
	Uses: "what is uncommitted, modified, staged, untracked, dirty, pending in the repo; is the working tree " +
		"clean; which branch am I on; anything to commit",
}, func(_ context.Context, r repo, _ InRepository) (*tool.Plan, error) {
	return r.planRead("the status", r.status), nil
})

func count(entries []git.Entry, holds func(git.Entry) bool) (n int) {
	for _, entry := range entries {
		if holds(entry) {
			n++
		}
	}
	return n
}

func conflicted(entry git.Entry) bool { return entry.Conflicted }

// list gives the lines of the entries that may be shown, and a warning of the rest.
func (r repo) list(entries []git.Entry) (lines, warnings []string) {
	for _, entry := range entries {
		if r.readable(entry.Name, entry.From) {
			lines = append(lines, r.line(entry.Code, entry.Name, entry.From))
		}
	}
	return lines, withheldWarnings(len(entries) - len(lines))
}

func (r repo) status(ctx context.Context) (*tool.Result, error) {
	s, err := r.Status(ctx, false)
	if err != nil {
		return nil, err
	}
	data := statusData{
		Root:       r.Root,
		Branch:     s.Branch,
		Head:       short(s.Head),
		Detached:   s.Branch == "",
		Unborn:     s.Head == "",
		Upstream:   s.Upstream,
		Ahead:      s.Ahead,
		Behind:     s.Behind,
		Operation:  r.Operation(),
		Clean:      len(s.Entries) == 0,
		Staged:     count(s.Entries, git.Entry.Staged),
		Unstaged:   count(s.Entries, git.Entry.Unstaged),
		Untracked:  count(s.Entries, git.Entry.Untracked),
		Conflicted: count(s.Entries, conflicted),
	}
	lines, warnings := r.list(s.Entries)
	var modified []string
	for _, entry := range s.Entries {
		if entry.Unstaged() {
			modified = append(modified, entry.Name)
		}
	}
	unfiltered, err := r.filterWarnings(ctx, modified)
	return &tool.Result{
		Summary: fmt.Sprintf("%s on %s",
			tool.Counted(len(s.Entries), "change", "changes"), cmp.Or(s.Branch, "a detached head")),
		Data:     data,
		Text:     []string{strings.Join(lines, "\n")},
		Warnings: append(warnings, unfiltered...),
	}, err
}

// filterWarnings warns if files of the work tree were compared without a filter that they need.
func (r repo) filterWarnings(ctx context.Context, names []string) ([]string, error) {
	filters, err := r.FiltersOf(ctx, names)
	if len(filters) == 0 {
		return nil, err
	}
	return []string{
		fmt.Sprintf("The repository's own filter %q was not run, so its files may show as changed when they are not.",
			filters[0].Filter),
	}, err
}

type conflict struct {
	Path string `json:"path"`
	Kind string `json:"kind"`
	// Lines are those at which a conflict's markers begin.
	Lines []int `json:"lines,omitempty"`
}

var conflictKinds = map[string]string{
	"UU": "both_modified",
	"AA": "both_added",
	"DD": "both_deleted",
	"AU": "added_by_us",
	"UA": "added_by_them",
	"DU": "deleted_by_us",
	"UD": "deleted_by_them",
}

type conflictsArgs struct {
	InRepository
	Paging
}

var conflictsTool = declare(tool.Spec{
	Name: "git_conflicts",
	Description: "Lists the files that a merge or rebase left in conflict, with the text of each conflict. Edit " +
		"them, then call git_stage.",
	Keywords: "merge rebase unmerged markers resolve",
	Uses: "the merge, rebase or pull failed, went wrong; which files conflict, clash, collide, are unmerged " +
		"or need resolving; ours and theirs",
}, func(_ context.Context, r repo, args conflictsArgs) (*tool.Plan, error) {
	return r.planRead("the conflicts", func(ctx context.Context) (*tool.Result, error) {
		s, err := r.Status(ctx, false)
		if err != nil {
			return nil, err
		}
		all := count(s.Entries, conflicted)
		entries := slices.DeleteFunc(s.Entries, func(entry git.Entry) bool {
			return !entry.Conflicted || !r.readable(entry.Name)
		})
		page := tool.PageOf(entries, args.Offset, cmp.Or(args.Limit, 50))
		data := struct {
			Operation string `json:"operation,omitempty"`
			tool.Page[conflict]
		}{r.Operation(), tool.Page[conflict]{Items: []conflict{}, HasMore: page.HasMore, NextOffset: page.NextOffset}}
		var text strings.Builder
		for _, entry := range page.Items {
			data.Items = append(data.Items, conflict{
				r.shown(entry.Name), conflictKinds[entry.Code], r.markedParts(entry.Name, &text),
			})
		}
		return &tool.Result{
			Summary:  tool.Counted(all, "file is", "files are") + " in conflict",
			Data:     data,
			Text:     []string{text.String()},
			Warnings: withheldWarnings(all - len(entries)),
		}, nil
	}), nil
})

// markedParts writes a file's conflicts to text, and gives their first lines.
func (r repo) markedParts(name string, text *strings.Builder) (starts []int) {
	const largest = 8 << 20
	content, _, _ := fschange.Read(r.Path(name), largest) // one that is gone, or no file, has no markers
	number, inside := 0, false
	for line := range bytes.Lines(content) {
		number++
		if !inside && bytes.HasPrefix(line, []byte("<<<<<<<")) {
			starts = append(starts, number)
			inside = true
			fmt.Fprintf(text, "%s:%d\n", r.shown(name), number)
		}
		if inside {
			text.Write(line)
			inside = !bytes.HasPrefix(line, []byte(">>>>>>>"))
		}
	}
	return starts
}
