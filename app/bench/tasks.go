package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"deskhand/server/control"
)

const taskOperations = 1000

var taskMeasure = measure{name: "task-diff-1k", atMost: 3, rounds: 20, prepare: prepareTaskDiff}

// prepareTaskDiff edits each of many files once. Both sides are then a whole process that prints the patch.
func prepareTaskDiff(ctx context.Context, b *bench) (comparison, error) {
	workspace, err := b.newFolder()
	if err != nil {
		return comparison{}, err
	}
	edits, err := copyGoSources(ctx, workspace)
	if err != nil {
		return comparison{}, err
	}
	version, err := commitAll(ctx, workspace)
	if err != nil {
		return comparison{}, err
	}
	deskhand, err := b.serve(ctx, workspace, "--mode", "trust")
	if err != nil {
		return comparison{}, err
	}
	id, err := deskhand.doTask(ctx, edits)
	if err != nil {
		return comparison{}, err
	}
	ours, ourErr := checkedPatch(ctx, workspace, func() *exec.Cmd {
		return deskhand.home.command(ctx, "task", "diff", id)
	})
	theirs, theirErr := checkedPatch(ctx, workspace, func() *exec.Cmd { return gitCommand(ctx, workspace, "diff") })
	return comparison{peer: "git diff, " + version, ours: ours, theirs: theirs}, errors.Join(ourErr, theirErr)
}

// copyGoSources copies files from all over the Go source tree, and gives an edit for each.
func copyGoSources(ctx context.Context, workspace string) (edits []arguments, _ error) {
	tree, err := goTree(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	err = fs.WalkDir(os.DirFS(tree), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, ".go") && !strings.Contains(name, "testdata") {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Half as many again are looked at, since some have no line to edit.
	stride := max(1, len(names)*2/3/taskOperations)
	for i := 0; i < len(names) && len(edits) < taskOperations; i += stride {
		content, err := os.ReadFile(filepath.Join(tree, names[i]))
		if err != nil {
			return nil, err
		}
		line, found := middleFunction(string(content))
		if !found {
			continue
		}
		path := filepath.Join(workspace, names[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
		edited := strings.Replace(line, "{\n", "{ // reviewed\n\t// A line is added too.\n", 1)
		edits = append(edits, arguments{"path": path, "old": line, "new": edited})
	}
	if len(edits) < taskOperations {
		return nil, fmt.Errorf("%s has only %d files to edit", tree, len(edits))
	}
	return edits, nil
}

// middleFunction gives the first line of a function from the middle of a file, if that line occurs once.
func middleFunction(source string) (line string, found bool) {
	var openings []string
	for line := range strings.Lines(source) {
		if strings.HasPrefix(line, "func ") && strings.HasSuffix(line, "{\n") {
			openings = append(openings, line)
		}
	}
	if len(openings) == 0 {
		return "", false
	}
	line = openings[len(openings)/2]
	return line, strings.Count(source, line) == 1
}

// doTask makes each edit an operation of one task, and gives the task's id.
func (s *session) doTask(ctx context.Context, edits []arguments) (string, error) {
	if err := s.call(ctx, "begin_task", arguments{"title": "Review the functions"}, "task_id"); err != nil {
		return "", err
	}
	for _, edit := range edits {
		if err := s.call(ctx, "replace_exact", edit, "operation_id"); err != nil {
			return "", err
		}
	}
	var tasks []control.Task
	if err := outputJSON(s.home.command(ctx, "task", "list", "-o", "json"), &tasks); err != nil {
		return "", err
	}
	if len(tasks) != 1 || tasks[0].OperationCount != len(edits) || tasks[0].FileCount != len(edits) {
		return "", fmt.Errorf("want one task of %d operations and files, got %+v", len(edits), tasks)
	}
	return tasks[0].ID, nil
}

// checkedPatch checks that a command's patch leads from the commit to the work tree. It gives the
// side of a comparison, which must print that same patch each time.
func checkedPatch(ctx context.Context, workspace string, command func() *exec.Cmd) (func() error, error) {
	patch, err := output(command())
	if err != nil {
		return nil, err
	}
	apply := gitCommand(ctx, workspace, "apply", "--cached")
	apply.Stdin = strings.NewReader(patch)
	isWorkTree := gitCommand(ctx, workspace, "diff", "--quiet")
	for _, step := range []*exec.Cmd{apply, isWorkTree, gitCommand(ctx, workspace, "reset", "--quiet")} {
		if _, err := output(step); err != nil {
			return nil, fmt.Errorf("the patch of %s is not the change: %w", command(), err)
		}
	}
	return func() error {
		again, err := output(command())
		if err == nil && again != patch {
			err = fmt.Errorf("%s printed another patch", command())
		}
		return err
	}, nil
}
