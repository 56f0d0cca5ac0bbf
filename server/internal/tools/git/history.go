package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
)

type commitData struct {
	Hash    string   `json:"hash"`
	Author  string   `json:"author"`
	Email   string   `json:"email,omitempty"`
	Date    string   `json:"date"`
	Subject string   `json:"subject"`
	Parents []string `json:"parents,omitempty"`
}

// dataOf keeps a list's items short.
func dataOf(commit git.Commit, whole bool) commitData {
	data := commitData{
		Hash:    short(commit.Hash),
		Author:  commit.Author,
		Date:    commit.Authored.Format(time.RFC3339),
		Subject: tool.Cut(commit.Subject, 500),
	}
	if whole {
		data.Hash = commit.Hash
		data.Email = commit.Email
		data.Parents = commit.Parents
	}
	return data
}

type logArgs struct {
	InRepository
	Revision string   `json:"revision,omitempty" desc:"Where to start, or a range such as main..HEAD. Default: HEAD."`
	Paths    []string `json:"paths,omitempty" desc:"Only commits that changed these."`
	Query    string   `json:"query,omitempty" desc:"Only commits whose message holds this, in any case."`
	Author   string   `json:"author,omitempty"`
	Paging
}

var logTool = declare(tool.Spec{
	Name: "git_log",
	Description: "Lists a Git repository's commits, newest first and 20 at a time. Choose it to find when or why " +
		"something changed; git_show gives one in full.",
	Keywords: "history commits recent who when",
	Uses: "recent, latest, last commits; history of the repo or a file; what was done, committed, shipped " +
		"this week, yesterday, lately, by whom; changelog",
}, func(ctx context.Context, r repo, args logArgs) (*tool.Plan, error) {
	names, err := r.names(args.Paths...)
	if err != nil {
		return nil, err
	}
	if strings.Contains(args.Query+args.Author, "\x00") {
		return nil, fault.Errorf(fault.InvalidArgument, "query and author cannot hold a NUL character")
	}
	span, err := r.span(ctx, args.Revision)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(args.Limit, 20)
	chosen := []string{
		"--skip=" + strconv.Itoa(args.Offset), "--max-count=" + strconv.Itoa(limit+1), "--fixed-strings",
		"--regexp-ignore-case",
	}
	for flag, value := range map[string]string{"--grep=": args.Query, "--author=": args.Author} {
		if value != "" {
			chosen = append(chosen, flag+value)
		}
	}
	return r.planRead("the history", func(ctx context.Context) (_ *tool.Result, err error) {
		var commits []git.Commit
		if span != "" {
			words := slices.Concat(chosen, []string{span, "--"}, git.Literal(names))
			commits, err = r.Log(ctx, words...)
		}
		page := tool.Page[commitData]{Items: []commitData{}, HasMore: len(commits) > limit}
		for _, commit := range commits[:min(len(commits), limit)] {
			page.Items = append(page.Items, dataOf(commit, false))
		}
		if page.HasMore {
			page.NextOffset = args.Offset + limit
		}
		return &tool.Result{Summary: "Listed " + tool.Counted(len(page.Items), "commit", "commits"), Data: page}, err
	}), nil
})

// span resolves a revision or a range. It is empty before the first commit.
func (r repo) span(ctx context.Context, revision string) (string, error) {
	if revision == "" {
		return r.Head(ctx)
	}
	for _, dots := range []string{"...", ".."} {
		if from, to, isRange := strings.Cut(revision, dots); isRange {
			hashes, err := r.resolveBoth(ctx, from, to)
			return hashes[0] + dots + hashes[1], err
		}
	}
	return r.Resolve(ctx, revision)
}

// resolveBoth takes an empty revision for HEAD.
func (r repo) resolveBoth(ctx context.Context, first, second string) (hashes [2]string, err error) {
	hashes[0], err = r.Resolve(ctx, cmp.Or(first, "HEAD"))
	if err == nil {
		hashes[1], err = r.Resolve(ctx, cmp.Or(second, "HEAD"))
	}
	return hashes, err
}

type mergeBaseArgs struct {
	InRepository
	Base   string `json:"base" desc:"A commit or branch, such as main."`
	Target string `json:"target,omitempty" desc:"Default: HEAD."`
}

type mergeBaseData struct {
	Hash string `json:"hash"`
	// Ahead counts the commits that only target has, and Behind those that only base has.
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
}

var mergeBaseTool = declare(tool.Spec{
	Name: "git_merge_base",
	Description: "Gives the commit at which two branches parted, and how far target is ahead of and behind base. " +
		"Pass it to git_diff as base to see only one branch's changes.",
	Keywords: "common ancestor fork point diverged ahead behind",
	Uses: "where did my branch split, fork, diverge, branch off from main or master; common ancestor; how " +
		"many commits ahead or behind",
}, func(ctx context.Context, r repo, args mergeBaseArgs) (*tool.Plan, error) {
	hashes, err := r.resolveBoth(ctx, args.Base, args.Target)
	if err != nil {
		return nil, err
	}
	return r.planRead("the history", func(ctx context.Context) (_ *tool.Result, err error) {
		var data mergeBaseData
		data.Hash, err = r.MergeBase(ctx, hashes[0], hashes[1])
		if err != nil {
			return nil, err
		}
		if data.Hash == "" {
			return nil, fault.Errorf(fault.NotFound, "%.80s and %.80s have no commit in common",
				args.Base, cmp.Or(args.Target, "HEAD"))
		}
		counts, err := r.Read(ctx, "rev-list", "--left-right", "--count", hashes[0]+"..."+hashes[1])
		if err == nil {
			_, err = fmt.Sscan(string(counts), &data.Behind, &data.Ahead)
		}
		return &tool.Result{Summary: "They parted at " + short(data.Hash), Data: data}, err
	}), nil
})
