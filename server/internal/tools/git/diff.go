package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/text/privatekey"
)

const defaultContext = 3

// DiffOptions is the arguments that choose part of a diff.
type DiffOptions struct {
	Paths   []string `json:"paths,omitempty" desc:"Only these files or folders."`
	Context *int     `json:"context,omitempty" min:"0" max:"1000" desc:"Lines round each change. Default 3."`
	Stat    bool     `json:"stat,omitempty" desc:"Only each file's line counts."`
}

type diffArgs struct {
	InRepository
	Staged bool   `json:"staged,omitempty" desc:"What the next commit would hold."`
	Base   string `json:"base,omitempty" desc:"A commit to compare with, such as HEAD or main."`
	Target string `json:"target,omitempty" desc:"A commit to compare base with, in place of the work tree."`
	DiffOptions
}

type diffData struct {
	Files   int `json:"files"`
	Added   int `json:"added,omitempty"`
	Removed int `json:"removed,omitempty"`
}

// difference is the part of a diff that the client may read.
type difference struct {
	diffData
	// all also holds the changes that the client may not read.
	all      []git.Change
	text     string
	warnings []string
}

func (r repo) compare(
	ctx context.Context,
	sides git.Comparison,
	names []string,
	how DiffOptions,
) (d difference, err error) {
	specs := git.Literal(names)
	if d.all, err = r.Changes(ctx, sides, specs); err != nil {
		return d, err
	}
	var hidden, lines []string
	for _, change := range d.all {
		if !r.readable(change.Name, change.From) {
			hidden = append(hidden, change.Name, cmp.Or(change.From, change.Name))
			continue
		}
		d.Files++
		d.Added += change.Added
		d.Removed += change.Removed
		lines = append(lines, fmt.Sprintf("%s +%d -%d",
			r.line(change.Status, change.Name, change.From), change.Added, change.Removed))
	}
	d.warnings = withheldWarnings(len(d.all) - d.Files)
	d.text = strings.Join(lines, "\n")
	hidden = slices.Compact(hidden)
	switch {
	case how.Stat || d.Files == 0:
	case len(hidden) > maxPaths:
		d.warnings = append(d.warnings, "That is too many to leave out of a diff, so only counts follow. Give paths.")
	default:
		contextLines := *cmp.Or(how.Context, new(defaultContext))
		d.text, err = r.Patch(ctx, sides, contextLines, append(specs, git.Except(hidden)...))
	}
	if r.hidesKeys(names) {
		var keys int
		d.text, keys = withoutKeys(d.text)
		d.warnings = append(d.warnings, withheldWarnings(keys)...)
	}
	return d, err
}

// hidesKeys reports whether a private key that only the history holds is left out.
func (r repo) hidesKeys(names []string) bool {
	_, asked := r.call.Pinned()
	return r.call.WouldAsk(tool.Effect{Kind: tool.ReadSecret}) && (!asked || len(names) == 0)
}

// withoutKeys drops the files of a patch that show a private key.
func withoutKeys(patch string) (_ string, dropped int) {
	const header = "\ndiff --git "
	files := strings.Split("\n"+patch, header)
	all := len(files)
	files = slices.DeleteFunc(files, func(file string) bool { return privatekey.In([]byte(file)) })
	return strings.TrimPrefix(strings.Join(files, header), "\n"), all - len(files)
}

func (d difference) String() string {
	return fmt.Sprintf("%s, +%d -%d", tool.Counted(d.Files, "file", "files"), d.Added, d.Removed)
}

var diffTool = declare(tool.Spec{
	Name: "git_diff",
	Core: true,
	Description: "Gives a unified diff of a Git repository: by default the changes that are not staged, without " +
		"untracked files. Choose it to review work.",
	Keywords: "changes patch compare review uncommitted",
	Uses: "what did I change since the last commit, line by line; show, review my uncommitted or staged " +
		"edits; compare two branches, commits or versions, differences",
}, func(ctx context.Context, r repo, args diffArgs) (*tool.Plan, error) {
	names, err := r.names(args.Paths...)
	if err != nil {
		return nil, err
	}
	sides, err := r.sides(ctx, args)
	if err != nil {
		return nil, err
	}
	return r.planRead("a diff", func(ctx context.Context) (*tool.Result, error) {
		d, err := r.compare(ctx, sides, names, args.DiffOptions)
		if err != nil {
			return nil, err
		}
		result := &tool.Result{
			Summary:  "Compared: " + d.String(),
			Data:     d.diffData,
			Text:     []string{d.text},
			Warnings: d.warnings,
		}
		if args.Staged || args.Target != "" {
			return result, nil
		}
		unfiltered, err := r.filterWarnings(ctx, namesOf(d.all))
		result.Warnings = append(result.Warnings, unfiltered...)
		return result, err
	}), nil
})

func namesOf(changes []git.Change) []string {
	var names []string
	for _, change := range changes {
		names = append(names, change.Name)
	}
	return names
}

func (r repo) sides(ctx context.Context, args diffArgs) (sides git.Comparison, _ error) {
	if args.Target != "" && (args.Base == "" || args.Staged) {
		return nil, fault.Errorf(fault.InvalidArgument, "target needs base, and cannot go with staged")
	}
	if args.Staged {
		sides = slices.Clone(staged)
	}
	for _, revision := range []string{args.Base, args.Target} {
		if revision != "" {
			hash, err := r.Resolve(ctx, revision)
			if err != nil {
				return nil, err
			}
			sides = append(sides, hash)
		}
	}
	return sides, nil
}
