package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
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
