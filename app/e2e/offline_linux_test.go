package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"deskhand/server/testenv"
)

// offline runs a test again in a network of its own, which has only loopback,
// so that no foreign program in it can call home. It reports whether this is
// that run.
func offline(t *testing.T) bool {
	t.Helper()
	const mark = "E2E_OFFLINE"
	if os.Getenv(mark) != "" {
		raiseLoopback(t)
		return true
	}
	if _, err := os.Stat("clients/node_modules/@openai/codex"); err != nil {
		testenv.Missing(t, "app/e2e/clients/node_modules")
	}
	testenv.Need(t, "node")
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), mark+"=1", "DESKHAND_TEST_BINARY="+binary(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		testenv.Missing(t, "a user namespace ("+err.Error()+")")
	}
	t.Logf("%s", output)
	if err != nil {
		t.Fail()
	}
	return false
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	must(t, err)
	request.SetUint16(unix.IFF_UP)
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// node runs a script of clients/ in the workspace, and returns all that it printed.
func (in *install) node(script string, arguments ...string) string {
	in.t.Helper()
	return in.runScript("node", script, arguments...)
}

func (in *install) runScript(node, script string, arguments ...string) string {
	in.t.Helper()
	path, err := filepath.Abs(filepath.Join("clients", script))
	must(in.t, err)
	cmd := exec.Command("timeout", append([]string{"240", node, path}, arguments...)...)
	cmd.Env, cmd.Dir = in.env, in.workspace
	output, err := cmd.CombinedOutput()
	if err != nil {
		in.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
