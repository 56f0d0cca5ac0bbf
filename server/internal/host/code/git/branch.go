package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Branch is a local or a remote one.
type Branch struct {
	Name, Hash, Subject string
	Current, Remote     bool
	Upstream            string
	Ahead, Behind       int
	// Worktree is the folder in which it is checked out.
	Worktree string
}

var branchFields = []string{
	"refname", "objectname", "contents:subject", "HEAD", "upstream:short", "upstream:track,nobracket", "worktreepath",
	"symref",
}

// Branches lists the local ones, and then those of remotes.
func (r *Repo) Branches(ctx context.Context) ([]Branch, error) {
	format := "--format=%(" + strings.Join(branchFields, ")%00%(") + ")%00"
	out, err := r.Read(ctx, "for-each-ref", format, "refs/heads", "refs/remotes")
	var branches []Branch
	for fields := range slices.Chunk(records(out), len(branchFields)) {
		if len(fields) < len(branchFields) || fields[7] != "" { // a symbolic ref, such as origin/HEAD
			continue
		}
		branch := Branch{
			Hash:     fields[1],
			Subject:  fields[2],
			Current:  fields[3] == "*",
			Upstream: fields[4],
			Worktree: fields[6],
		}
		branch.Name, branch.Remote = strings.CutPrefix(strings.TrimPrefix(fields[0], "\n"), "refs/remotes/")
		branch.Name = strings.TrimPrefix(branch.Name, "refs/heads/")
		for part := range strings.SplitSeq(fields[5], ", ") {
			_, _ = fmt.Sscanf(part, "ahead %d", &branch.Ahead) // at most one of the two fits
			_, _ = fmt.Sscanf(part, "behind %d", &branch.Behind)
		}
		branches = append(branches, branch)
	}
	return branches, err
}
