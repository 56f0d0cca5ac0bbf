package git

import (
	"context"
	"fmt"
	"strings"
	"time"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/text/textfile"
)

type blameArgs struct {
	InRepository
	File      string `json:"file"`
	StartLine int    `json:"start_line,omitempty" min:"1"`
	EndLine   int    `json:"end_line,omitempty" min:"1"`
	Revision  string `json:"revision,omitempty" desc:"Default: the work tree."`
}

var blameTool = declare(tool.Spec{
	Name: "git_blame",
	Description: "Gives a file's lines, each run of them under the commit that last changed it. Choose it to learn " +
		"who wrote a line and why.",
	Keywords: "who wrote line author annotate last changed",
	Uses: "who wrote, added, introduced, last changed or touched this line or code, when and why; author, " +
		"responsible, culprit, annotate",
}, func(ctx context.Context, r repo, args blameArgs) (*tool.Plan, error) {
	names, err := r.names(args.File)
	if err == nil && args.Revision != "" {
		args.Revision, err = r.Resolve(ctx, args.Revision)
	}
	if err != nil {
		return nil, err
	}
	return r.planRead("who changed a file", func(ctx context.Context) (*tool.Result, error) {
		lines, err := r.Blame(ctx, names[0], args.Revision, args.StartLine, args.EndLine)
		var text strings.Builder
		told := map[*git.Commit]bool{}
		for i, line := range lines {
			commit := line.Commit
			switch {
			case i > 0 && commit == lines[i-1].Commit:
			case strings.Trim(commit.Hash, "0") == "":
				text.WriteString("not committed\n")
			case told[commit]:
				text.WriteString(short(commit.Hash) + "\n")
			default:
				told[commit] = true
				fmt.Fprintf(&text, "%s %s %s: %s\n", short(commit.Hash), commit.Authored.UTC().Format(time.DateOnly),
					textfile.Quoted(commit.Author), textfile.Quoted(commit.Subject))
			}
			fmt.Fprintf(&text, " %d:%s\n", line.Number, line.Text)
		}
		return &tool.Result{
			Summary: fmt.Sprintf("Read %s of %s", tool.Counted(len(lines), "line", "lines"), r.shown(names[0])),
			Text:    []string{text.String()},
		}, err
	}), nil
})
