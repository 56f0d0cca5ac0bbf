package git

import (
	"cmp"
	"context"
	"fmt"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/text/privatekey"
	"deskhand/server/internal/host/text/textfile"
)

type showArgs struct {
	InRepository
	Revision string `json:"revision,omitempty" desc:"Default: HEAD."`
	File     string `json:"file,omitempty" desc:"Gives this file as it was in that commit, in place of the diff."`
	DiffOptions
}

var showTool = declare(tool.Spec{
	Name: "git_show",
	Description: "Gives a commit's message and its diff from its first parent, or a file as it was in that commit. " +
		"Choose it to learn what a commit did.",
	Keywords: "commit details old version revision content",
	Uses: "what did that commit do, change or contain, details of a hash or sha; the file as it was, looked " +
		"at an old, earlier version, revision, tag or release",
}, func(ctx context.Context, r repo, args showArgs) (*tool.Plan, error) {
	if args.File != "" {
		args.Paths = []string{args.File}
	}
	names, err := r.names(args.Paths...)
	if err != nil {
		return nil, err
	}
	hash, err := r.Resolve(ctx, cmp.Or(args.Revision, "HEAD"))
	if err != nil {
		return nil, err
	}
	return r.planRead("a commit", func(ctx context.Context) (*tool.Result, error) {
		if args.File != "" {
			return r.showFile(ctx, hash, names[0])
		}
		return r.showCommit(ctx, hash, names, args.DiffOptions)
	}), nil
})

func (r repo) showCommit(ctx context.Context, hash string, names []string, how DiffOptions) (*tool.Result, error) {
	commit, err := r.Commit(ctx, hash)
	if err != nil {
		return nil, err
	}
	d, err := r.changesOf(ctx, commit, names, how)
	return &tool.Result{
		Summary:  fmt.Sprintf("Read %s: %s", short(hash), d),
		Text:     []string{commit.Body, d.text},
		Warnings: d.warnings,
		Data: struct {
			commitData
			diffData
		}{dataOf(commit, true), d.diffData},
	}, err
}

func (r repo) changesOf(
	ctx context.Context,
	commit git.Commit,
	names []string,
	how DiffOptions,
) (d difference, err error) {
	var before string
	if len(commit.Parents) > 0 {
		before = commit.Parents[0]
	} else if before, err = r.EmptyTree(ctx); err != nil {
		return d, err
	}
	return r.compare(ctx, git.Comparison{before, commit.Hash}, names, how)
}

func (r repo) showFile(ctx context.Context, hash, name string) (*tool.Result, error) {
	content, err := r.Read(ctx, "cat-file", "blob", hash+":"+name)
	if fault.CodeOf(err) == fault.CommandFailed {
		return nil, fault.Errorf(fault.NotFound, "the commit %s has no file %s", short(hash), r.shown(name))
	}
	if err != nil {
		return nil, err
	}
	if r.hidesKeys([]string{name}) && privatekey.In(content) {
		return nil, fault.Errorf(fault.Denied, "%s in %s holds a private key", r.shown(name), short(hash)).
			WithHint("If you need it, run git show, which asks the user.")
	}
	document, err := textfile.Parse(content, "")
	if err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "%s in %s is not text; it has %d bytes",
			r.shown(name), short(hash), len(content))
	}
	return &tool.Result{
		Summary: fmt.Sprintf("Read %s as it was in %s", r.shown(name), short(hash)),
		Text:    []string{document.Text},
	}, nil
}
