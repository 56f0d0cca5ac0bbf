package system_test

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/tools/system"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/testprogram"
)

type args = servertest.Args

var wantIn = testenv.WantIn

func TestEnvironmentValuesAreOptInAndMasked(t *testing.T) {
	t.Setenv("PROBE_PLAIN", "visible")
	t.Setenv("PROBE_API_KEY", "hidden1")
	t.Setenv("PROBE_DB_PASS", "hidden2")
	t.Setenv("PROBE_URL", "postgres://me:hidden3@db/x")
	t.Setenv("PROBE_OTHER", "ghp_hidden4aaaaaaaaaaaaaaaaaaaaaaaa")
	f := servertest.Start(t, servertest.Options{})
	names := f.OK("environment_variables", args{"query": "probe_"})
	wantIn(t, names.Head, `{"name":"PROBE_PLAIN"}`)
	withValues := args{"query": "probe_", "include_values": true}
	f.Fails(fault.ApprovalPending, "environment_variables", withValues)
	f.Answer(control.AllowOnce)
	values := f.OK("environment_variables", withValues)
	wantIn(t, values.Head, `"visible"`, "@db/x")
	if strings.Contains(values.Head, "hidden") {
		t.Errorf("a secret shows: %s", values.Head)
	}
}

func TestPortLeadsToItsProcess(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	f := servertest.Start(t, servertest.Options{})
	wantIn(t, f.OK("list_ports", args{"port": port}).Head,
		`{"port":`+port+`,"protocol":"tcp","address":"127.0.0.1","pid":`+strconv.Itoa(os.Getpid()))
	wantIn(t, f.OK("process_info", args{"pid": os.Getpid()}).Head, `"port":`+port, `"name":"system.test`,
		`"started_at"`)
	wantIn(t, f.OK("list_processes", args{"query": "SYSTEM.test"}).Head, `"pid":`+strconv.Itoa(os.Getpid()))
}

func TestKill(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	// A copy, since any process of this very program counts as Deskhand's own.
	content, err := os.ReadFile(testprogram.Program())
	testenv.Must(t, err)
	program := f.Write("victim.exe", string(content))
	testenv.Must(t, os.Chmod(program, 0o700))
	cmd := exec.Command(program, testprogram.Args("say=--password=hidden", "pid="+f.Path("pid"), "hang")...)
	testenv.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	victim := testprogram.Find(t, f.Path("pid"))
	if info := f.OK("process_info", args{"pid": victim.PID}); strings.Contains(info.Head, "hidden") {
		t.Errorf("a secret shows: %s", info.Head)
	}

	f.Fails(fault.ApprovalPending, "kill_process", args{"pid": victim.PID})
	if state, _ := system.KillAfterCrash(opstate.Interrupted{Evidence: victim.String()}); state != opstate.NotDone {
		t.Errorf("before the kill: %s", state)
	}
	asked := f.Answer(control.AllowOnce)
	if asked.Reversibility != control.Irreversible || len(asked.Grants) > 0 ||
		!strings.Contains(asked.Summary, "victim") {
		t.Errorf("asked %+v", asked)
	}
	wantIn(t, f.OK("kill_process", args{"pid": victim.PID}).Head, `"ended":true`)
	state, _ := system.KillAfterCrash(opstate.Interrupted{Evidence: victim.String()})
	if state != opstate.Done || victim.Alive() {
		t.Errorf("after the kill: %s", state)
	}
}

func TestDeskhandsOwnProcessesCannotBeKilled(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	job := f.OK("submit_job", args{"executable": testprogram.Program(), "args": testprogram.Args("hang")})
	worker, err := strconv.Atoi(f.OK("process_info", args{"pid": job.Field("pid")}).Field("parent_pid"))
	testenv.Must(t, err)
	for _, pid := range []int{os.Getpid(), worker} {
		f.Fails(fault.Denied, "kill_process", args{"pid": pid, "force": true})
		if _, alive := proc.Identify(pid); !alive {
			t.Errorf("%d was killed", pid)
		}
	}
}
