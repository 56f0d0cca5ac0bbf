package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"deskhand/server/testenv"
)

// onFiles is a row whose effect shows in its folder.
func onFiles(name string, prepare func(s *stage) args) mutation {
	return mutation{name: name, prepare: func(s *stage) (args, look) { return prepare(s), s.files }}
}

func (m mutation) barred(routes ...route) mutation {
	m.barredIn = routes
	return m
}

func (m mutation) asking() mutation {
	m.alwaysAsks = true
	return m
}

func (s *stage) newFile() args { return args{"path": s.path("new.txt"), "content": "new"} }

// wrappedMutations are the tools that make another's call.
var wrappedMutations = []mutation{
	onFiles("call_tool_write", func(s *stage) args { return args{"name": "write_file", "args": s.newFile()} }).
		barred(inWorkflows...),
	onFiles("call_tool_destructive", func(s *stage) args {
		return args{"name": "delete_file", "args": args{"path": s.file("a.txt", "a")}}
	}).barred(inWorkflows...),
	onFiles("batch", writingBy(inBatch)).barred(inBatch, inWorkflow, inLateStep),
	onFiles("code_execution", writingBy(inScript)).barred(inScript),
	onFiles("workflow_start", writingBy(inWorkflow)).barred(inWorkflows...),
}

func writingBy(way route) func(*stage) args {
	return func(s *stage) args {
		_, arguments := way.wrap("write_file", s.newFile())
		return arguments
	}
}

// inRepository is a row in a repository whose a.txt is changed, and whose b.txt is staged. The look covers all of .git.
func inRepository(name string, arguments args) mutation {
	return onFiles(name, func(s *stage) args {
		cmd := exec.Command("sh", "-ec", `git init --quiet --template= && git config user.name Test && git config user.email test@example.com
			echo old > a.txt; git add a.txt; git commit --quiet --message Begin; echo newer > a.txt; echo b > b.txt; git add b.txt`)
		cmd.Dir, cmd.Env = s.folder, s.in.env
		must(s.t, cmd.Run())
		return with(arguments, "path", s.folder)
	})
}

var gitMutations = []mutation{
	inRepository("git_stage", args{"paths": []string{"a.txt"}}),
	inRepository("git_commit", args{"message": "Add b"}),
	inRepository("git_create_branch", args{"name": "topic"}),
	inRepository("git_restore_file", args{"paths": []string{"a.txt"}}),
}

// codingStage has a go that leaves the mark in the project when it is asked to test or vet.
func codingStage(t *testing.T, env []string) *stage {
	bin := t.TempDir()
	noting := fmt.Sprintf("#!/bin/sh\ncase $1 in test|vet) %s; esac\nexec %q \"$@\"\n", leaveMark,
		testenv.Need(t, "go"))
	must(t, os.WriteFile(filepath.Join(bin, "go"), []byte(noting), 0o755))
	return plainStage(t, append(slices.Clip(env), "PATH="+bin+":"+os.Getenv("PATH")))
}

// inModule is a row in a Go module. Its path is relative to that.
func inModule(name, path string, arguments args) mutation {
	return onFiles(name, func(s *stage) args {
		s.file("go.mod", "module sum\n\ngo 1.22\n")
		s.file("sum.go", "package sum\n\nfunc Sum(a, b int) int { return a + b }\n\ntype pair struct{ a, b int }\n\n"+
			"var _ = pair{}\n")
		s.file("sum_test.go", "package sum\n\nimport \"testing\"\n\nfunc TestSum(*testing.T) {}\n")
		return with(arguments, "path", s.path(path))
	})
}

var codeMutations = []mutation{
	inModule("replace_symbol_body", "sum.go", args{"symbol": "Sum", "new_body": "return b + a"}),
	inModule("rename_symbol", "sum.go", args{"symbol": "Sum", "new_name": "Add"}),
	inModule("apply_code_action", "sum.go", args{"line": 7, "title": "Fill pair"}),
}

var verifyMutations = []mutation{
	inModule("run_tests", ".", args{}),
	inModule("run_checks", ".", args{}),
	inModule("verify_changes", ".", args{"changed_paths": []string{"sum.go"}}),
	inModule("start_validation_watch", ".", args{}),
}
