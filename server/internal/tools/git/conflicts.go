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
