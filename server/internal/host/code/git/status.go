package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Status is the state of the work tree.
type Status struct {
	// Branch is empty on a detached head, and Head before the first commit.
	Branch, Head  string
	Upstream      string
	Ahead, Behind int
	Entries       []Entry
}

// Entry is a path that is not as in HEAD.
type Entry struct {
	// Code is the two letters of `git status --short`: the index's, then the work tree's.
	Code string
	Name string
	// From is the old name of what was renamed or copied.
	From       string
	Conflicted bool
}

// Untracked reports whether git does not know the path.
func (e Entry) Untracked() bool { return e.Code == "??" }

// Staged reports whether the next commit would change the path.
func (e Entry) Staged() bool { return e.Code[0] != ' ' && !e.Untracked() && !e.Conflicted }

// Unstaged reports whether a tracked file differs from the index.
func (e Entry) Unstaged() bool { return e.Code[1] != ' ' && !e.Untracked() && !e.Conflicted }

// Literal makes pathspecs of names, which then hold no wildcard or magic.
func Literal(names []string) []string { return withMagic("literal", names) }

// Except makes pathspecs that leave names out.
func Except(names []string) []string { return withMagic("exclude,literal", names) }

func withMagic(magic string, names []string) []string {
	specs := make([]string, len(names))
	for i, name := range names {
		specs[i] = ":(" + magic + ")" + name
	}
	return specs
}

// Status reads the state of some pathspecs, or of all. With eachFile an
// untracked folder is listed file by file.
func (r *Repo) Status(ctx context.Context, eachFile bool, specs ...string) (Status, error) {
	untracked := "--untracked-files=normal"
	if eachFile {
		untracked = "--untracked-files=all"
	}
	args := []string{"status", "--porcelain=v2", "--branch", "-z", untracked, "--"}
	out, err := r.Read(ctx, append(args, specs...)...)
	return parseStatus(out), err
}

// fieldsBeforeName is how many fields come before the name, by the kind of record.
var fieldsBeforeName = map[string]int{"1": 8, "2": 9, "u": 10}

func parseStatus(out []byte) (status Status) {
	all := records(out)
	for i := 0; i < len(all); i++ {
		kind, rest, _ := strings.Cut(all[i], " ")
		fields := strings.SplitN(all[i], " ", fieldsBeforeName[kind]+1)
		switch {
		case kind == "#":
			status.readHeader(rest)
		case kind == "?":
			status.Entries = append(status.Entries, Entry{Code: "??", Name: rest})
		case len(fields) > 1 && len(fields) == fieldsBeforeName[kind]+1 && len(fields[1]) == 2:
			entry := Entry{
				Code:       strings.ReplaceAll(fields[1], ".", " "),
				Name:       fields[len(fields)-1],
				Conflicted: kind == "u",
			}
			if kind == "2" && i+1 < len(all) {
				i++
				entry.From = all[i]
			}
			status.Entries = append(status.Entries, entry)
		}
	}
	return status
}

func (s *Status) readHeader(header string) {
	name, value, _ := strings.Cut(header, " ")
	switch {
	case name == "branch.oid" && value != "(initial)":
		s.Head = value
	case name == "branch.head" && value != "(detached)":
		s.Branch = value
	case name == "branch.upstream":
		s.Upstream = value
	case name == "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind) // after an error both stay 0
	}
}

// operationMarkers are the entries of the git folder that show an operation in progress.
var operationMarkers = []struct{ entry, operation string }{
	{"rebase-merge", "rebase"},
	{"rebase-apply", "rebase"},
	{"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"},
	{"REVERT_HEAD", "revert"},
	{"BISECT_LOG", "bisect"},
}

// Operation names the operation in progress, such as "merge", or is empty.
func (r *Repo) Operation() string {
	for _, marker := range operationMarkers {
		if _, err := os.Lstat(filepath.Join(r.GitDir, marker.entry)); err == nil {
			return marker.operation
		}
	}
	return ""
}
