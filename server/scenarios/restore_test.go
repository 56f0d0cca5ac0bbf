package scenarios

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// restoreTo goes back to the copy that a quit made before some work.
func restoreTo(t *testing.T, f *servertest.Fixture, work func()) {
	t.Helper()
	f.Reopen(nil)
	path := filepath.Join(f.Home, "database-copy", "copy.db")
	earlier, err := os.ReadFile(path)
	testenv.Must(t, err)
	work()
	f.Reopen(func() {
		testenv.Must(t, os.WriteFile(path, earlier, 0o600))
		testenv.Must(t, offline.RequestRestore(f.Home))
	})
}

func TestRestoreBringsBackNoRevokedGrant(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	for _, name := range []string{"revoked.pem", "kept.pem"} {
		f.Fails(fault.ApprovalPending, "read_file", reading(f.Write(name, "x")))
		f.Answer(control.AllowAlways)
		f.OK("read_file", reading(name))
	}
	restoreTo(t, f, func() {
		grants, err := f.Operator.Grants(t.Context())
		testenv.Must(t, err)
		testenv.Must(t, f.Operator.RevokeGrant(t.Context(), grants[0].ID))
	})
	f.OK("read_file", reading("kept.pem"))
	wantAsks(f, "read_file", reading("revoked.pem"))
}

func TestRestoreBringsBackNoSecretThatConnectReplaced(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	connect := func() {
		home := servertest.TempDir(t) // a config that lacks the secret needs a new one
		_, err := f.Operator.Connect(t.Context(), "cursor", "HOME="+home, "USERPROFILE="+home)
		testenv.Must(t, err)
	}
	connect()
	restoreTo(t, f, connect)
	tokens, err := f.Operator.Tokens(t.Context())
	testenv.Must(t, err)
	i := slices.IndexFunc(tokens, func(token control.Token) bool { return token.Name == "cursor" })
	if tokens[i].RevokedAt.IsZero() {
		t.Errorf("the replaced secret holds again: %+v", tokens[i])
	}
}

func TestRestoreRepeatsNoWorkflow(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeAsk})
	step := servertest.Args{
		"name": "add",
		"tool": "write_file",
		"args": servertest.Args{"path": "log", "content": "x", "mode": "append"},
	}
	started := f.OK("workflow_start", servertest.Args{
		"definition": servertest.Args{"name": "once", "steps": []servertest.Args{step}},
	})
	restoreTo(t, f, func() {
		f.Answer(control.AllowOnce)
		testenv.Eventually(t, "it has run", func() bool { _, err := os.Stat(f.Path("log")); return err == nil })
	})
	status := f.OK("workflow_status", servertest.Args{"workflow_id": started.Field("workflow_id")})
	if status.Field("state") != "cancelled" {
		t.Error(status.Head)
	}
}
