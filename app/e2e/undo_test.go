package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/testenv"
)

func TestUndoSinceKeepsToAWorkspace(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	other, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	in.start("serve", "--mode", "trust", "--workspace", other)
	agent := in.connect(in.newSecret())
	agent.put(in.path("here.txt"), "here\n")
	agent.put(filepath.Join(other, "there.txt"), "there\n")

	dry := in.wantExit(0, "undo", "--since", "1h", "--workspace", ".", "--dry-run")
	testenv.WantIn(t, dry.stdout, "delete "+in.path("here.txt"))
	testenv.WantNotIn(t, dry.stdout, "there.txt")
	in.wantExit(0, "undo", "--since", "1h", "--workspace", ".")
	in.wantFile("here.txt", absent)
	if left := in.treeOf(other); len(left) != 1 {
		t.Errorf("the other workspace holds %v", left)
	}
	in.wantOutput("There is nothing to undo", "undo", "--since", "1h", "--workspace", in.workspace)
}

func TestUndoOfALargeGroupIsBriefAndNamesItsConflict(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.write("disputed.txt", "old\n")
	in.write("counter.txt", "none\n")
	_, agent := in.serveTrusting(in.newSecret())
	var last string
	for i := range 40 {
		agent.put("counter.txt", fmt.Sprintln(i))
		last = agent.put("disputed.txt", fmt.Sprintln(i))
	}
	in.write("disputed.txt", "user\n")
	left := "leave " + in.path("disputed.txt") + " (later work conflicts"

	testenv.WantIn(t, in.wantExit(0, "undo", last, "--dry-run").stdout, left, "will change nothing")
	in.wantFailure(1, "would overwrite later work", "undo", last)

	dry := in.wantExit(0, "undo", "--since", "1h", "--dry-run")
	testenv.WantIn(t, dry.stdout, left, "will restore 1 file.", "cannot be wholly undone")
	in.wantFile("counter.txt", "39\n")
	done := in.wantExit(1, "undo", "--since", "1h")
	testenv.WantIn(t, done.stdout, "conflict: ", "makes the changes again")
	for line := range strings.Lines(done.stdout) {
		if strings.Contains(line, "disputed.txt") && strings.Contains(line, "undone by") {
			t.Errorf("this was not undone: %s", line)
		}
	}
	in.wantFile("counter.txt", "none\n")
	in.wantFile("disputed.txt", "user\n")
	for _, output := range []string{dry.stdout + dry.stderr, done.stdout + done.stderr} {
		if strings.Count(output, "\n") > 20 {
			t.Errorf("this is too long:\n%s", output)
		}
	}
}
