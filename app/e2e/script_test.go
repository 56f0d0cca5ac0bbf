package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func TestAScriptEndsWithAKillAndIsNotRunAgain(t *testing.T) {
	in := newInstall(t)
	secret := in.newSecret()
	must(t, os.WriteFile(filepath.Join(in.home, "config.json"),
		[]byte(`{"code_execution": true, "approval_wait": 0}`), 0o600))
	in.write("doomed", "")
	server := in.launch("serve", "--profile", "full")
	started := in.connect(secret).ok("code_execution", args{"timeout_sec": 300, "code": `
		call_tool("delete_file", {path: "doomed"})
		call_tool("write_file", {path: "runs", content: "ran", mode: "append"})
		for (;;) {}`})
	in.run("approvals", "allow", in.awaitApprovals(1)[0].ID)
	eventually(t, "the script has written", func() bool { return in.read("runs") == "ran" })
	if running := strings.Join(in.offspring(), "\n"); !strings.Contains(running, "--deskhand-script") {
		t.Fatalf("the script has no process among\n%s", running)
	}

	server.kill()
	in.awaitNoOffspring("--deskhand-script")
	_, agent := in.serveTrusting(secret)
	got, err := agent.try("job_wait", args{"job_id": started.Data.JobID})
	must(t, err)
	got.wantError(t, fault.Uncertain)
	if got.Data.Status != control.JobInterrupted || !strings.HasSuffix(got.Summary, "2 calls and 2 changes") {
		t.Errorf("got %+v", got)
	}
	in.wantFile("runs", "ran")
}
