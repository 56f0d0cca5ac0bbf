package confine

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"deskhand/server/internal/host/process/proc"
	"deskhand/server/testenv"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "--try" {
		m.Run()
	} else if err := try(os.Args[2], os.Args[3]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// try runs confined.
func try(deed, target string) (err error) {
	switch deed {
	case "read":
		_, err = os.ReadFile(target)
	case "write":
		err = os.WriteFile(target, nil, 0o600)
	case "chmod":
		err = os.Chmod(target, 0o666)
	case "signal":
		pid, _ := strconv.Atoi(target)
		err = syscall.Kill(pid, 0)
	case "getenv":
		if os.Getenv(target) == "" {
			err = os.ErrNotExist
		}
	default:
		var conn net.Conn
		if conn, err = net.Dial(deed, target); err == nil {
			_, err = io.ReadFull(conn, make([]byte, 2))
		}
	}
	return err
}

func greet(t *testing.T, network, address string) net.Addr {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hi")
			_ = conn.Close()
		}
	}()
	return listener.Addr()
}

func needConfinement(t *testing.T, limits Limits) {
	t.Helper()
	if err := Check(limits); err != nil {
		testenv.Missing(t, "confinement ("+err.Error()+")")
	}
}

func TestOnlyWhatIsGivenIsReached(t *testing.T) {
	needConfinement(t, Limits{})
	root := t.TempDir()
	at := func(name string) string { return filepath.Join(root, name) }
	for _, dir := range []string{"ro", "rw/state/own", "out"} {
		if err := os.MkdirAll(at(dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"ro/f", "out/f", "rw/state/f", "rw/state/own/f"} {
		if err := os.WriteFile(at(name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(at("out/f"), at("rw/link")); err != nil {
		t.Fatal(err)
	}
	open := greet(t, "tcp", "127.0.0.1:0").(*net.TCPAddr)
	shut := greet(t, "tcp", "127.0.0.1:0")
	abstract := greet(t, "unix", "@"+root).String()
	limits := Limits{
		Read:  []string{at("ro"), at("rw/state/own")},
		Write: []string{at("rw")},
		Hide:  []string{at("rw/state")},
		Ports: []uint16{open.AddrPort().Port()},
	}
	self, _ := os.Executable()
	env := proc.NewEnv([]string{"LANG=C", "SECRET=1"})
	for _, c := range []struct {
		deed, target     string
		reached, network bool
	}{
		{deed: "read", target: at("ro/f"), reached: true},
		{deed: "write", target: at("rw/new"), reached: true},
		{deed: "read", target: at("rw/state/own/f"), reached: true},
		{deed: "tcp", target: open.String(), reached: true},
		{deed: "getenv", target: "LANG", reached: true},
		{deed: "write", target: at("ro/f")},
		{deed: "chmod", target: at("ro/f")},
		{deed: "write", target: at("rw/state/own/f")},
		{deed: "read", target: at("out/f")},
		{deed: "chmod", target: at("out/f")},
		{deed: "read", target: at("rw/link")},
		{deed: "read", target: at("rw/state/f")},
		{deed: "read", target: fmt.Sprintf("/proc/%d/cmdline", os.Getpid())},
		{deed: "signal", target: strconv.Itoa(os.Getpid())},
		{deed: "getenv", target: "SECRET"},
		{deed: "tcp", target: shut.String()},
		{deed: "unix", target: greet(t, "unix", at("out/s")).String()},
		{deed: "unix", target: greet(t, "unix", at("rw/state/s")).String()},
		{deed: "unix", target: abstract},
		{deed: "tcp", target: shut.String(), network: true, reached: true},
		{deed: "unix", target: abstract, network: true},
	} {
		limits.Network = c.network
		if Check(limits) != nil {
			continue // this kernel refuses to share the network
		}
		free := proc.Command{Path: self, Args: []string{self, "--try", c.deed, c.target}, Env: env.List()}
		held := free
		held.Env = Env(env).List()
		held, err := Wrap(held, limits)
		if err != nil {
			t.Fatal(err)
		}
		cmd := held.Cmd()
		wantCode := 1
		if c.reached {
			wantCode = 0
		}
		said, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantCode {
			t.Errorf("%+v: %v: %s", c, cmd.ProcessState, said)
		}
		if said, err := free.Cmd().CombinedOutput(); err != nil {
			t.Errorf("%+v fails even when not confined: %s", c, said)
		}
	}
}

func TestAScriptRunsWithoutPrivileges(t *testing.T) {
	needConfinement(t, Limits{})
	script := filepath.Join(t.TempDir(), "script")
	err := os.WriteFile(script,
		[]byte("#!/usr/bin/env sh\necho x >$TMPDIR/f && pwd && grep -E '^Cap(Eff|Bnd)' /proc/self/status\n"), 0o700)
	if err != nil {
		t.Fatal(err)
	}
	command := proc.Command{Path: script, Args: []string{script}, Dir: "/var", Env: []string{"PATH=/usr/bin:/bin"}}
	held, _ := Wrap(command, Limits{})
	const want = "/tmp\nCapEff:\t0000000000000000\nCapBnd:\t0000000000000000\n"
	if said, err := held.Cmd().CombinedOutput(); string(said) != want {
		t.Errorf("%v: %s", err, said)
	}
	_, err = Wrap(command, Limits{Read: []string{script + ".gone"}})
	if err == nil || !strings.Contains(err.Error(), "script.gone cannot be opened") {
		t.Errorf("with a missing folder: %v", err)
	}
}

func TestOnlyTheInterpreterThatRunsIsReadable(t *testing.T) {
	dir := t.TempDir()
	private := filepath.Join(dir, "private")
	script := filepath.Join(dir, "script")
	for line, want := range map[string]bool{
		private + " -u": true, "/usr/bin/env " + private: true, "/usr/bin/env -S " + private + " -u": true,
		"/usr/bin/env -Ssh " + private: false, "/bin/sh " + private: false,
	} {
		err := cmp.Or(os.WriteFile(private, nil, 0o700), os.WriteFile(script, []byte("#!"+line+"\n"), 0o700))
		if err != nil {
			t.Fatal(err)
		}
		if slices.Contains(runtimeOf(proc.Command{Path: script, Dir: dir}), private) != want {
			t.Errorf("after #!%s, the program is readable: %t", line, !want)
		}
	}
}
