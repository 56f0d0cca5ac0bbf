package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"deskhand/server/testenv"
)

// snapshot describes each entry of a folder by its name, and its repository by what git says of it.
type snapshot map[string]string

const folderEntry = "a folder"

// treeOf leaves out the git folder.
func (in *install) treeOf(root string) snapshot {
	in.t.Helper()
	tree := snapshot{}
	must(in.t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, root)[1:])
		tree[name], err = describeEntry(path)
		return err
	}))
	return tree
}

func describeEntry(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return folderEntry, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return "a link to " + target, err
	}
	content, err := os.ReadFile(path)
	return fmt.Sprintf("executable: %t, %q", info.Mode()&0o100 != 0, content), err
}

// snapshot is the workspace with its repository, if it has one.
func (in *install) snapshot() snapshot {
	in.t.Helper()
	state := in.treeOf(in.workspace)
	if in.read(".git/HEAD") == absent {
		return state
	}
	state["git: head"] = in.read(".git/HEAD")
	state["git: refs"] = in.runGit("for-each-ref")
	state["git: index"] = in.runGit("ls-files", "--stage")
	state["git: stash"] = in.runGit("stash", "list", "--format=%H %gs")
	return state
}

func (in *install) wantSnapshot(want snapshot, when string) {
	in.t.Helper()
	if diff := cmp.Diff(want, in.snapshot()); diff != "" {
		in.t.Fatalf("%s, the workspace differs (-want +got):\n%s", when, diff)
	}
}

// hasGit is false under Wine.
func hasGit() bool {
	_, err := exec.LookPath("git")
	return err == nil
}

func (in *install) gitCommand(folder string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Need(in.t, "git"), arguments...)
	cmd.Dir = folder
	cmd.Env = slices.Concat(in.env, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0"})
	return cmd
}

// runGit runs git in the workspace, as the user would.
func (in *install) runGit(arguments ...string) string {
	in.t.Helper()
	output, err := in.gitCommand(in.workspace, arguments...).CombinedOutput()
	if err != nil {
		in.t.Fatalf("git %q: %v\n%s", arguments, err, output)
	}
	return string(output)
}

// makeRepository commits all that is in the workspace.
func (in *install) makeRepository() {
	in.t.Helper()
	in.runGit("init", "--quiet", "--initial-branch", "main")
	in.runGit("config", "user.name", "Test")
	in.runGit("config", "user.email", "test@example.com")
	in.runGit("config", "core.autocrlf", "false")
	in.runGit("add", "--all")
	in.runGit("commit", "--quiet", "--allow-empty", "--message", "First")
}
