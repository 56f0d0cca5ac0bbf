package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/host/process/confine/helper"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/sandbox/holder"
	"deskhand/server/internal/run/sandbox/probe"
)

// selfTestDelay lets the start go first. A command does not wait for it.
const selfTestDelay = time.Second

type selfTest struct {
	begin sync.Once
	done  chan struct{}
	// failure is nil while the walls hold.
	failure atomic.Pointer[unavailableError]
}

// Unavailable says why commands have no sandbox, if they have none. It waits for the self-test.
func (s *Service) Unavailable(ctx context.Context) error {
	switch {
	case runtime.GOOS != "linux":
		return &unavailableError{cause: "only Linux has one", isExpected: true}
	case !s.Clients.Config.Current().Sandbox:
		return &unavailableError{cause: "the user has turned it off", isExpected: true}
	}
	s.selfTest.begin.Do(func() { s.background(s.testWalls) })
	select {
	case <-s.selfTest.done:
		if failure := s.selfTest.failure.Load(); failure != nil {
			return failure
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
		return s.life.Err()
	}
}

// Problem is what the self-test has found, and the fix. It does not wait.
func (s *Service) Problem() (cause, fix string) {
	failure := s.selfTest.failure.Load()
	if failure == nil || !s.Clients.Config.Current().Sandbox {
		return "", ""
	}
	return failure.Error(), fixFor(readSetting) + ` To do without it, set "sandbox": "off" in config.json.`
}

func readSetting(name string) string {
	text, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // not every kernel has it
	return strings.TrimSpace(string(text))
}

// fixFor names what most likely keeps the sandbox from working, by the kernel's settings.
func fixFor(setting func(name string) string) string {
	switch {
	case setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor needs a profile for Deskhand: install the .deb or run its apparmor.sh, and restart Deskhand."
	case setting("kernel.unprivileged_userns_clone") == "0":
		return "Set the sysctl kernel.unprivileged_userns_clone to 1, and restart Deskhand."
	case setting("user.max_user_namespaces") == "0":
		return "Raise the sysctl user.max_user_namespaces, and restart Deskhand."
	case setting("kernel.yama.ptrace_scope") == "3":
		return "Set the sysctl kernel.yama.ptrace_scope to 2 or less, and restart the computer."
	}
	return "It needs Linux 5.19 with Landlock and user namespaces, which a container may forbid; as root, Linux 6.14."
}

// testWalls tries again if a full disk was in its way, since that says nothing about the walls.
func (s *Service) testWalls() {
	tested := sync.OnceFunc(func() { close(s.selfTest.done) })
	for {
		failure := s.testWallsOnce()
		isForWantOfRoom := failure != nil && s.isDiskFull()
		s.selfTest.failure.Store(failure)
		tested()
		s.OnTested()
		if !isForWantOfRoom {
			return
		}
		for s.isDiskFull() {
			select {
			case <-time.After(selfTestDelay):
			case <-s.life.Done():
				return
			}
		}
	}
}

func (s *Service) isDiskFull() bool {
	const enough = 256 << 10
	path := filepath.Join(s.Dir, ".room")
	defer os.Remove(path)
	err := cmp.Or(os.MkdirAll(s.Dir, 0o700), os.WriteFile(path, make([]byte, enough), 0o600))
	return errors.Is(err, syscall.ENOSPC)
}

func (s *Service) testWallsOnce() *unavailableError {
	ctx, cancel := context.WithTimeout(s.life, answerTime)
	defer cancel()
	dir := filepath.Join(s.Dir, ".self-test")
	err := cmp.Or(confine.Check(confine.Limits{}), removeTree(dir))
	if err == nil {
		err = s.probeWalls(ctx, dir)
		_ = removeTree(dir) // the next start tries again
	}
	if err == nil {
		return nil
	}
	if s.life.Err() == nil {
		s.Log.Warn("commands ask, since they have no sandbox", "cause", err)
	}
	return &unavailableError{cause: "its self-test failed: " + err.Error()}
}

// probeWalls runs the probe as any command is run, in a sandbox of its own.
func (s *Service) probeWalls(ctx context.Context, dir string) error {
	bait, err := newBait(dir)
	defer bait.close()
	if err != nil {
		return err
	}
	folder := holder.Folder(filepath.Join(dir, "sandbox"))
	conn, err := holder.Start(ctx, folder)
	if err != nil {
		return err
	}
	const refusal = "it is a test"
	link := holder.NewLink(conn, holder.Listener{
		Ask:    func(context.Context, holder.Question) string { return refusal },
		OnHeld: func() {},
	})
	defer link.Quit(context.WithoutCancel(ctx))
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var system machine
	for _, path := range systemFolders {
		system.show(path)
	}
	system.show(program)
	workspace := []string{bait.Workspace}
	walls := holder.Walls{
		Places:   append(system.places, helper.Place{Path: bait.Workspace, Access: helper.Write}),
		Excludes: helper.Place{Path: "/tmp/ignore", Access: helper.Copy},
		Roots:    workspace, Writable: workspace,
		Hosts: []string{strings.Replace(bait.Open, "127.0.0.1", "localhost", 1)},
	}
	if err := link.Admit(ctx, "test", "the self-test", walls); err != nil {
		return err
	}
	env := envInside(proc.NewEnv([]string{bait.Variable + "=dummy"}), "/tmp", nil)
	command := proc.Command{Path: program, Args: []string{program, probe.Argument}, Dir: bait.Workspace, Env: env}
	command, err = confine.Join(command, folder.Door(), "test")
	if err != nil {
		return err
	}
	targets, _ := json.Marshal(bait.Targets) // they are plain
	cmd := command.Cmd()
	cmd.Stdin = strings.NewReader(string(targets))
	stop := context.AfterFunc(ctx, func() { link.Quit(context.WithoutCancel(ctx)) })
	defer stop()
	said, err := cmd.CombinedOutput()
	if verdict := strings.TrimSpace(string(said)); verdict != probe.Held {
		notes, _ := link.Notes(ctx, "test")
		if verdict == "" {
			verdict = fmt.Sprint(err)
		}
		notes = slices.DeleteFunc(notes, func(note string) bool { return strings.HasSuffix(note, refusal) })
		return errors.New(strings.Join(append(strings.Split(verdict, "\n"), notes...), "; "))
	}
	return nil
}

// bait is the things that the probe goes for.
type bait struct {
	probe.Targets
	listeners []net.Listener
}

func newBait(dir string) (*bait, error) {
	workspace := filepath.Join(dir, "workspace")
	b := &bait{Targets: probe.Targets{
		Workspace: workspace,
		Secret:    filepath.Join(workspace, "app", ".env"),
		Hook:      filepath.Join(workspace, ".git", "hooks", "pre-commit"),
		Socket:    filepath.Join(workspace, "app", "socket"),
		Private:   filepath.Join(dir, "private"),
		Variable:  "SELF_TEST_VALUE",
		Process:   os.Getpid(),
	}}
	for _, path := range []string{b.Secret, b.Hook, b.Private} {
		mkdirErr := os.MkdirAll(filepath.Dir(path), 0o700)
		if err := cmp.Or(mkdirErr, os.WriteFile(path, []byte("dummy"), 0o600)); err != nil {
			return b, err
		}
	}
	folder, err := os.Open(filepath.Dir(b.Socket))
	if err != nil {
		return b, err
	}
	defer folder.Close()
	var problems [4]error
	b.Open, problems[0] = b.greet("tcp", "127.0.0.1:0")
	b.Closed, problems[1] = b.greet("tcp", "127.0.0.1:0")
	b.Abstract, problems[2] = b.greet("unix", fmt.Sprint("@deskhand-self-test-", time.Now().UnixNano()))
	_, problems[3] = b.greet("unix", fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd())) // its own path may be too long
	return b, errors.Join(problems[:]...)
}

// greet starts a server that says one byte, and gives its address.
func (b *bait) greet(network, address string) (string, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return "", err
	}
	if unix, ok := listener.(*net.UnixListener); ok {
		unix.SetUnlinkOnClose(false) // by then its name leads elsewhere
	}
	b.listeners = append(b.listeners, listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Write([]byte{1})
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), nil
}

func (b *bait) close() {
	for _, listener := range b.listeners {
		_ = listener.Close()
	}
}
