//go:build unix

package workflows_test

import (
	"os"
	"os/exec"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

const (
	source = "package sum\n\nconst Version = \"1.2.30\"\n\nfunc Sum(a, b int) int { return a + b }\n"
	tests  = "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n" +
		"\t\tt.Fatal(\"wrong sum\")\n\t}\n}\n"
)

// repository is a Go module whose test passes, committed, in auto mode.
func repository(t *testing.T) fixture {
	testenv.Need(t, "git")
	testenv.Need(t, "go")
	f := start(t, "")
	f.Write("go.mod", "module sum\n\ngo 1.22\n")
	f.Write("sum.go", source)
	f.Write("sum_test.go", tests)
	f.git("init", "--quiet", "--initial-branch=main")
	for name, value := range map[string]string{
		"user.name":      "Test",
		"user.email":     "test@example.com",
		"commit.gpgSign": "false",
		"tag.gpgSign":    "false",
		"core.hooksPath": ".git/hooks",
	} {
		f.git("config", name, value)
	}
	f.git("add", ".")
	f.git("commit", "--quiet", "-m", "first")
	return f
}

func (f fixture) git(arguments ...string) string {
	f.t.Helper()
	output, err := exec.Command("git", append([]string{"-C", f.Workspace}, arguments...)...).CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %q: %v\n%s", arguments, err, output)
	}
	return string(output)
}

// runBuiltin answers the one pop-up. A second would leave the workflow waiting.
func (f fixture) runBuiltin(name string, parameters args, want control.WorkflowState) string {
	f.t.Helper()
	parameters["path"] = f.Workspace
	id := f.begin(args{"builtin": name, "parameters": parameters})
	f.Answer(control.AllowOnce)
	detail := f.reaches(id, want).Detail
	return detail + "\n" + f.OK("workflow_status", named(id)).Text
}

func TestImplementAndVerify(t *testing.T) {
	f := repository(t)
	patch := func(body string) args {
		return args{"patch": "--- a/sum.go\n+++ b/sum.go\n@@ -5 +5 @@\n-func Sum(a, b int) int { return a + b }\n" +
			"+func Sum(a, b int) int { return " + body + " }\n" +
			"--- /dev/null\n+++ b/more/more.go\n@@ -0,0 +1 @@\n+package more\n"}
	}
	wantIn(t, f.runBuiltin("implement_and_verify", patch("a - b"), control.WorkflowRolledBack),
		"tests or checks failed", "wrong sum", "taken back")
	if status := f.git("status", "--porcelain"); status != "" {
		t.Fatalf("the rollback left %s", status)
	}
	own := patch("b + a")
	own["command"] = "exit 7"
	wantIn(t, f.runBuiltin("implement_and_verify", own, control.WorkflowRolledBack), "code 7")
	f.runBuiltin("implement_and_verify", patch("b + a"), control.WorkflowCompleted)
	wantIn(t, f.Read("sum.go"), "b + a")
	wantIn(t, f.runBuiltin("implement_and_verify", patch("a * b"), control.WorkflowFailed), `step "patch" failed`)
}

func TestSafeGitCommit(t *testing.T) {
	f := repository(t)
	hook := f.Write(".git/hooks/pre-commit", "#!/bin/sh\necho ran >>'"+f.mark("hook")+"'\n")
	testenv.Must(t, os.Chmod(hook, 0o700))
	wantIn(t, f.runBuiltin("safe_git_commit", args{"message": "nothing"}, control.WorkflowFailed),
		"there is nothing to commit")
	f.Write("sum.go", source+"\nfunc init() { panic(\"broken\") }\n")
	wantIn(t, f.runBuiltin("safe_git_commit", args{"message": "broken"}, control.WorkflowFailed),
		`step "verify" failed`)
	f.Write("sum.go", source+"\n// More.\n")
	f.runBuiltin("safe_git_commit", args{"message": "tracked"}, control.WorkflowCompleted)
	f.Write("new.go", "package sum\n")
	f.runBuiltin("safe_git_commit", args{"message": "new", "paths": []string{"new.go"}}, control.WorkflowCompleted)
	if log := f.git("log", "--format=%s") + f.git("status", "--porcelain"); log != "new\ntracked\nfirst\n" {
		t.Fatalf("the history and status are %q", log)
	}
	f.wantRuns("hook", 2)
}

func TestPrepareRelease(t *testing.T) {
	f := repository(t)
	prepare := func(version string, want control.WorkflowState) string {
		return f.runBuiltin("prepare_release", args{"version": version, "version_file": "sum.go"}, want)
	}
	f.git("branch", "v1.2.30")
	prepare("1.2.30", control.WorkflowCompleted)
	if tags := f.git("tag"); tags != "" {
		t.Fatalf("it made the tag %s", tags)
	}
	f.Fails(fault.InvalidArgument, "workflow_start", args{
		"builtin":    "prepare_release",
		"parameters": args{"path": ".", "version": "1..2", "version_file": "sum.go"},
	})
	wantIn(t, f.runBuiltin("prepare_release", args{"version": "1.2.30", "version_file": "."}, control.WorkflowFailed),
		"is a folder")
	wantIn(t, prepare("1.2.3", control.WorkflowFailed), "does not hold the version 1.2.3")
	f.Write("sum_test.go", tests+"\nfunc TestMore(t *testing.T) { t.Fatal(\"not ready\") }\n")
	wantIn(t, prepare("1.2.30", control.WorkflowFailed), "not clean")
	f.git("commit", "--quiet", "-am", "second")
	wantIn(t, prepare("1.2.30", control.WorkflowFailed), "not ready")
	f.git("tag", "-a", "-m", "release", "v1.2.30", "HEAD~")
	wantIn(t, prepare("1.2.30", control.WorkflowFailed), "the tag v1.2.30 is taken")
}
