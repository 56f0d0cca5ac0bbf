package e2e

import (
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// The other tests of crashes run in trust mode, which has no sandbox.
func TestInTheSandboxOnlyJobsOutliveAKillAndAQuit(t *testing.T) {
	in := newInstall(t)
	secret := in.newSecret()
	serve := func() (*process, caller) { return in.launch("serve", "--approval-wait", "0s"), in.connect(secret) }
	runs := func(command string) bool { return strings.Contains(strings.Join(in.offspring(), "\n"), command) }
	server, agent := serve()
	const waiting = "echo before; until [ -e go ]; do sleep 0.01; done; echo unattended; exit 3"
	ending := agent.ok("submit_job", args{"command": waiting}).Data.JobID
	lasting := agent.ok("submit_job", args{"command": "setsid sleep $((600+1)) & wait"}).Data.JobID
	in.write("precious", "kept")
	command := args{"command": "echo ran >> runs; echo lost > precious; setsid sleep $((600+2)) & wait"}
	go func() { _, _ = agent.try("run_shell", command) }()
	eventually(t, "all three run", func() bool { return runs(waiting) && runs("sleep 601") && runs("sleep 602") })

	server.kill()
	in.awaitNoOffspring("sleep 602")
	in.write("go", "")
	in.awaitNoOffspring(waiting)

	_, agent = serve()
	got := agent.ok("job_wait", args{"job_id": ending})
	if got.Data.ExitCode != 3 || got.output != "before\nunattended\n" || !strings.Contains(got.head, `"sandboxed":true`) {
		t.Errorf("got %+v", got)
	}
	agent.fails(fault.Uncertain, "run_shell", command)
	in.wantFile("runs", "ran\n")
	in.run("recover", "undo", query[[]control.Uncertain](in, "recover", "list")[0].OperationID)
	in.wantFile("precious", "kept")

	in.run("quit")
	if !runs("sleep 601") {
		t.Fatal("a job has died with Deskhand")
	}
	in.run("jobs", "cancel", lasting)
	in.awaitNoOffspring("")
}
