package tasks

import (
	"context"
	"fmt"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/state/netchange"
	"deskhand/server/internal/work/rewind"
)

// shown is how many lines of each list a reply has.
const shown = 100

type changesArgs struct {
	InTask
	Path string `json:"path,omitempty" desc:"Only the changes at or below this path."`
}

type changesData struct {
	TaskID  string   `json:"task_id"`
	Title   string   `json:"title"`
	Folders []string `json:"folders,omitempty"`
	Files   int      `json:"files"`
	// Withheld counts the files that the diff leaves out, since reading them would ask.
	Withheld     int      `json:"withheld,omitempty"`
	Commits      int      `json:"commits,omitempty"`
	Operations   int      `json:"operations"`
	Irreversible []string `json:"irreversible,omitempty"`
}

func (ts toolset) changesTool() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "task_changes",
		Risk: control.Read,
		Description: "Shows all that one of your tasks did: its net change as one diff, its commits, its operations, " +
			"and what cannot be taken back. Use it to review your work, or to find a point to rewind to.",
		Keywords: "review timeline overall net",
		Uses:     "review everything done in this task or piece of work as one diff; the whole, overall result",
	}, ts.planChanges)
}

func (ts toolset) planChanges(ctx context.Context, call tool.Call, args changesArgs) (*tool.Plan, error) {
	var paths []string
	if args.Path != "" {
		path, err := call.Path(args.Path, tool.Read)
		if err != nil {
			return nil, err
		}
		paths = []string{path}
	}
	t, err := ts.find(ctx, call, args.TaskID)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ string) (*tool.Result, error) {
		review, files, err := ts.rewinds.Review(ctx, t)
		if err != nil {
			return nil, err
		}
		return ts.changesResult(ctx, call, review, rewind.Within(files, paths)), nil
	}
	return &tool.Plan{Summary: "Review " + t.ID, Effects: []tool.Effect{{Kind: tool.Inspect}}, Run: run}, nil
}

func (ts toolset) changesResult(
	ctx context.Context,
	call tool.Call,
	review control.TaskReview,
	files []netchange.File,
) *tool.Result {
	mayRead := rewind.ReaderFor(call)
	readable := slices.DeleteFunc(slices.Clone(files), func(file netchange.File) bool { return !mayRead(file) })
	diff := netchange.Diff(ctx, ts.images, readable, mayRead)
	data := changesData{
		TaskID: review.ID, Title: review.Title, Folders: review.Folders, Files: len(files),
		Withheld: len(files) - len(readable) + diff.Withheld, Commits: review.CommitCount,
		Operations: review.OperationCount, Irreversible: lastOf(review.Irreversible),
	}
	result := &tool.Result{
		Summary:  fmt.Sprintf("%s: %s", review.Title, review.Size()),
		Data:     data,
		Warnings: diff.Notes[:min(len(diff.Notes), 20)],
		Text: []string{
			section("Files", fileLines(readable)), section("Git", gitLines(review.Repositories)),
			section("Operations", operationLines(review.Operations)), diff.Text,
		},
	}
	if data.Withheld > 0 {
		note := rewind.WithheldNote(data.Withheld) + " Naming one in path asks the user."
		result.Warnings = append(result.Warnings, note)
	}
	return result
}

func lastOf(lines []string) []string { return lines[max(0, len(lines)-shown):] }

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > shown {
		title += fmt.Sprintf(", the last %d of %d", shown, len(lines))
	}
	text := title + ":"
	for _, line := range lastOf(lines) {
		text += "\n" + textfile.Quoted(line)
	}
	return text
}

func fileLines(files []netchange.File) (lines []string) {
	for _, file := range files {
		lines = append(lines, file.View().Line())
	}
	return lines
}

func gitLines(repositories []control.TaskRepository) (lines []string) {
	for _, repository := range repositories {
		for _, commit := range repository.Commits {
			lines = append(lines, "commit "+commit.Line())
		}
		lines = append(lines, repository.Changes...)
	}
	return lines
}

func operationLines(operations []control.TaskOperation) (lines []string) {
	for _, operation := range operations {
		line := operation.ID + " " + operation.Summary
		if standing := operation.Standing(); standing != "" {
			line += " (" + standing + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
