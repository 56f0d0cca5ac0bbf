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
)

// Commit is one of them.
type Commit struct {
	Hash, Tree    string
	Parents       []string
	Author, Email string
	Authored      time.Time
	Committed     time.Time
	Subject, Body string
}

var commitFields = []string{"%H", "%T", "%P", "%aN", "%aE", "%aI", "%cI", "%s", "%b"}

// Log runs `git log` with arguments that choose commits.
func (r *Repo) Log(ctx context.Context, args ...string) ([]Commit, error) {
	format := "--format=" + strings.Join(commitFields, "%x00")
	out, err := r.Read(ctx,
		append([]string{
			"log", "-z", "--no-patch", "--no-notes", "--no-show-signature", "--encoding=UTF-8", format,
		}, args...)...)
	var commits []Commit
	for f := range slices.Chunk(records(out), len(commitFields)) {
		if len(f) == len(commitFields) {
			authored, _ := time.Parse(time.RFC3339, f[5]) // a broken one is the zero time
			committed, _ := time.Parse(time.RFC3339, f[6])
			commits = append(commits, Commit{
				f[0], f[1], strings.Fields(f[2]), f[3], f[4], authored, committed, f[7], strings.TrimSpace(f[8]),
			})
		}
	}
	return commits, err
}

// Commit reads the one that has a hash.
func (r *Repo) Commit(ctx context.Context, hash string) (Commit, error) {
	commits, err := r.Log(ctx, "--max-count=1", hash, "--")
	if len(commits) == 0 {
		return Commit{}, cmp.Or(err, error(fault.Errorf(fault.NotFound, "%s has no commit %s", r.Root, hash)))
	}
	return commits[0], err
}

// BlamedLine is a line with the commit that last changed it.
type BlamedLine struct {
	Number int
	Text   string
	// Commit has only its hash, author, date and subject. Its hash is zeros for a line that is not committed.
	Commit *Commit
}

// Blame covers lines first to last of a file, in a commit or else in the work tree. A last of 0 is the end.
func (r *Repo) Blame(ctx context.Context, name, commit string, first, last int) ([]BlamedLine, error) {
	args := []string{"blame", "--porcelain", "--no-textconv", "--encoding=UTF-8"}
	span := "-L" + strconv.Itoa(max(first, 1)) + ","
	if last > 0 {
		args = append(args, span+strconv.Itoa(last))
	} else if first > 1 {
		args = append(args, span)
	}
	if commit != "" {
		args = append(args, commit)
	}
	out, err := r.Read(ctx, append(args, "--", name)...)
	return parseBlame(string(out)), err
}

func parseBlame(out string) (lines []BlamedLine) {
	commits := map[string]*Commit{}
	var line BlamedLine
	for record := range strings.SplitSeq(out, "\n") {
		word, rest, _ := strings.Cut(record, " ")
		switch text, isText := strings.CutPrefix(record, "\t"); {
		case line.Commit == nil:
			if commits[word] == nil {
				commits[word] = &Commit{Hash: word}
			}
			var was int
			_, _ = fmt.Sscan(rest, &was, &line.Number) // the last record is empty
			line.Commit = commits[word]
		case isText:
			line.Text = strings.TrimSuffix(text, "\r")
			lines = append(lines, line)
			line = BlamedLine{}
		case word == "author":
			line.Commit.Author = rest
		case word == "author-time":
			seconds, _ := strconv.ParseInt(rest, 10, 64) // as in Log
			line.Commit.Authored = time.Unix(seconds, 0)
		case word == "summary":
			line.Commit.Subject = rest
		}
	}
	return lines
}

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
	out, err := r.Read(ctx, "for-each-ref", "--format=%("+strings.Join(branchFields, ")%00%(")+")%00", "refs/heads",
		"refs/remotes")
	var branches []Branch
	for f := range slices.Chunk(records(out), len(branchFields)) {
		if len(f) < len(branchFields) || f[7] != "" { // as origin/HEAD is
			continue
		}
		branch := Branch{Hash: f[1], Subject: f[2], Current: f[3] == "*", Upstream: f[4], Worktree: f[6]}
		branch.Name, branch.Remote = strings.CutPrefix(strings.TrimPrefix(f[0], "\n"), "refs/remotes/")
		branch.Name = strings.TrimPrefix(branch.Name, "refs/heads/")
		for part := range strings.SplitSeq(f[5], ", ") {
			_, _ = fmt.Sscanf(part, "ahead %d", &branch.Ahead) // at most one of the two fits
			_, _ = fmt.Sscanf(part, "behind %d", &branch.Behind)
		}
		branches = append(branches, branch)
	}
	return branches, err
}
