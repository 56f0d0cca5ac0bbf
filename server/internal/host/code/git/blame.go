package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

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
		text, isText := strings.CutPrefix(record, "\t")
		switch {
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
			seconds, _ := strconv.ParseInt(rest, 10, 64) // a broken date is no error
			line.Commit.Authored = time.Unix(seconds, 0)
		case word == "summary":
			line.Commit.Subject = rest
		}
	}
	return lines
}
