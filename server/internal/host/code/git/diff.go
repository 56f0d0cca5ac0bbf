package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// The modes of a tree's entries.
const (
	ModeAbsent     = "000000"
	ModeExecutable = "100755"
	ModeLink       = "120000"
	ModeSubmodule  = "160000"
)

// Comparison is the arguments that choose the two sides of a diff, such as
// "--cached" or two hashes. Without any they are the index and the work tree.
type Comparison []string

// Change is one file of a diff.
type Change struct {
	// Status is a letter of `git diff --name-status`.
	Status           string
	Name, From       string
	OldMode, OldBlob string
	NewMode, NewBlob string
	Added, Removed   int
}

// plainDiff keeps the user's config from changing the format or running programs.
var plainDiff = []string{
	"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "--submodule=short",
	"--src-prefix=a/", "--dst-prefix=b/",
}

// Changes lists the files that differ.
func (r *Repo) Changes(ctx context.Context, sides Comparison, specs []string) ([]Change, error) {
	format := []string{"--raw", "--numstat", "--no-abbrev", "-z"}
	out, err := r.Read(ctx, slices.Concat(plainDiff, format, sides, []string{"--"}, specs)...)
	return parseChanges(out), err
}

// Patch is the unified diff.
func (r *Repo) Patch(ctx context.Context, sides Comparison, contextLines int, specs []string) (string, error) {
	format := []string{"--unified=" + strconv.Itoa(contextLines)}
	out, err := r.Read(ctx, slices.Concat(plainDiff, format, sides, []string{"--"}, specs)...)
	return string(out), err
}

// parseChanges reads the records of --raw, and then those of --numstat.
func parseChanges(out []byte) (changes []Change) {
	all := records(out)
	places := map[string]int{}
	next := func() (record string) {
		if len(all) > 0 {
			record, all = all[0], all[1:]
		}
		return record
	}
	for len(all) > 0 {
		record := next()
		fields := strings.Fields(strings.TrimLeft(record, ":"))
		counts := strings.SplitN(record, "\t", 3)
		switch {
		case strings.HasPrefix(record, ":") && len(fields) >= 5:
			change := Change{
				Status:  fields[len(fields)-1][:1],
				OldMode: fields[0],
				NewMode: fields[1],
				OldBlob: fields[2],
				NewBlob: fields[3],
				Name:    next(),
			}
			if strings.HasPrefix(record, "::") { // both parents of a conflict
				change.Status = "U"
			} else if change.Status == "R" || change.Status == "C" {
				change.From, change.Name = change.Name, next()
			}
			if _, listed := places[change.Name]; !listed {
				places[change.Name] = len(changes)
				changes = append(changes, change)
			}
		case len(counts) == 3:
			if counts[2] == "" { // a rename, whose old and new names follow
				_ = next()
				counts[2] = next()
			}
			if i, listed := places[counts[2]]; listed { // a binary file has "-" for both
				changes[i].Added, _ = strconv.Atoi(counts[0])
				changes[i].Removed, _ = strconv.Atoi(counts[1])
			}
		}
	}
	return changes
}

// EmptyTree is the hash of what comes before a first commit.
func (r *Repo) EmptyTree(ctx context.Context) (string, error) {
	out, err := r.run(ctx, invocation{
		dir:   r.Root,
		args:  []string{"hash-object", "-t", "tree", "--stdin"},
		stdin: []byte{},
	})
	return strings.TrimSpace(string(out)), err
}

// Checkout gives a blob as it would be written under a name, with its line
// ends converted. If filters is set, the repository's own filters run too.
func (r *Repo) Checkout(ctx context.Context, blob, name string, filters bool) ([]byte, error) {
	return r.run(ctx, invocation{
		dir:         r.Root,
		args:        []string{"cat-file", "--filters", "--path=" + name, blob},
		withFilters: filters,
	})
}
