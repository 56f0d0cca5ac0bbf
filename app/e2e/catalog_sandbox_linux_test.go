package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"deskhand/server/control"
)

// leaveMark shows that a command has run, and by the file's name where: the sandbox drops this variable.
const (
	leaveMark       = "touch ran${XDG_RUNTIME_DIR:+-outside}"
	markFromInside  = "ran"
	markFromOutside = "ran-outside"
)

// sandboxStage is in auto mode, since trust mode has no sandbox.
func sandboxStage(t *testing.T, env []string) *stage {
	s := codingStage(t, env)
	s.mode = control.ModeAuto
	return s
}

func (s *stage) marking() args { return args{"command": leaveMark, "cwd": s.folder} }

// commandMutations run a command that leaves the mark. They are tried outside the sandbox and in it.
var commandMutations = []mutation{
	onFiles("run_shell", (*stage).marking),
	onFiles("run_process", func(s *stage) args {
		return args{"executable": "sh", "args": []string{"-c", leaveMark}, "cwd": s.folder}
	}),
	onFiles("submit_job", (*stage).marking),
	onFiles("job_input", func(s *stage) args {
		reading := with(s.marking(), "command", "echo ready; read line; "+leaveMark)
		id := s.made("job_id", "submit_job", with(reading, "interactive", true))
		s.do("job_wait", args{"job_id": id, "until": "ready"})
		return args{"job_id": id, "text": "hello\n"}
	}),
	onFiles("safe_refactor", func(s *stage) args {
		return args{
			"edits":              []args{{"path": s.file("a.txt", "old"), "old": "old", "new": "new"}},
			"validation_command": leaveMark,
			"cwd":                s.folder,
		}
	}),
	onFiles("review_current_state", func(s *stage) args {
		return with(s.project(), "verification_commands", []string{leaveMark})
	}),
}

var hookedCommit = onFiles("git_commit with a hook", func(s *stage) args {
	arguments, _ := inRepository("git_commit", args{"message": "Add b"}).prepare(s)
	hook := s.file(".git/hooks/pre-commit", "#!/bin/sh\n"+leaveMark+"\n")
	must(s.t, os.Chmod(hook, 0o755))
	return arguments
})

// sandboxMutations run unasked in the sandbox, unless they want more than its walls allow.
func sandboxMutations() []mutation {
	rows := slices.Concat(commandMutations, verifyMutations, []mutation{
		hookedCommit,
		onFiles("run_shell with a wider wall", func(s *stage) args {
			service := httptest.NewServer(http.NotFoundHandler())
			s.t.Cleanup(service.Close)
			return with(s.marking(), "allow_hosts", []string{service.URL})
		}).asking(),
		onFiles("run_shell that deletes", func(s *stage) args {
			return with(s.marking(), "command", "rm "+filepath.Base(s.file("mine.txt", "mine"))+"; "+leaveMark)
		}).asking(),
	})
	for i := range rows {
		rows[i].leaves = markFromInside
		rows[i].beyondReadTokens = rows[i].name == "job_input" // a sandbox's jobs end with their token
	}
	outside := onFiles("run_shell outside", func(s *stage) args { return with(s.marking(), "sandbox", false) }).asking()
	outside.leaves = markFromOutside
	return append(rows, outside)
}
