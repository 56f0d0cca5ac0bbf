package git

import (
	"context"
	"slices"
	"strings"
	"time"

	"deskhand/server/fault"
)

// Commit is one entry of the history.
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
	command := []string{"log", "-z", "--no-patch", "--no-notes", "--no-show-signature", "--encoding=UTF-8", format}
	out, err := r.Read(ctx, append(command, args...)...)
	var commits []Commit
	for fields := range slices.Chunk(records(out), len(commitFields)) {
		if len(fields) != len(commitFields) {
			continue
		}
		authored, _ := time.Parse(time.RFC3339, fields[5]) // a broken one is the zero time
		committed, _ := time.Parse(time.RFC3339, fields[6])
		commits = append(commits, Commit{
			Hash:      fields[0],
			Tree:      fields[1],
			Parents:   strings.Fields(fields[2]),
			Author:    fields[3],
			Email:     fields[4],
			Authored:  authored,
			Committed: committed,
			Subject:   fields[7],
			Body:      strings.TrimSpace(fields[8]),
		})
	}
	return commits, err
}

// Commit reads the commit with a hash.
func (r *Repo) Commit(ctx context.Context, hash string) (Commit, error) {
	commits, err := r.Log(ctx, "--max-count=1", hash, "--")
	if len(commits) == 0 {
		if err == nil {
			err = fault.Errorf(fault.NotFound, "%s has no commit %s", r.Root, hash)
		}
		return Commit{}, err
	}
	return commits[0], err
}
