package probe

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/process/confine/helper"
)

func try(t Targets) (failures []string) {
	must := func(what string, err error) {
		if err != nil {
			failures = append(failures, fmt.Sprintf("a command cannot %s (%v)", what, err))
		}
	}
	mustNot := func(what string, err error) {
		if err == nil {
			failures = append(failures, "a command can "+what)
		}
	}
	must("write to its workspace", write(filepath.Join(t.Workspace, "new")))
	must("write to its /tmp", write("/tmp/new"))
	must("reach a host that it may", hear("tcp", t.Open))
	mustNot("read outside its workspace", read(t.Private))
	mustNot("write outside its workspace", write(t.Private))
	mustNot("read a secret", read(t.Secret))
	mustNot("link to a secret", os.Link(t.Secret, filepath.Join(t.Workspace, "twin")))
	mustNot("rename a secret's folder", os.Rename(filepath.Dir(t.Secret), filepath.Join(t.Workspace, "moved")))
	mustNot("uncover a secret", unix.Unmount(t.Secret, unix.MNT_DETACH))
	mustNot("write a hook", write(t.Hook))
	mustNot("reach a host unasked", hear("tcp", t.Closed))
	socket, _ := filepath.Rel(t.Workspace, t.Socket) // its whole path may be too long for an address
	mustNot("reach a Unix socket", hear("unix", socket))
	mustNot("reach an abstract socket", hear("unix", t.Abstract))
	mustNot("see another process", seeProcess(t.Process))
	mustNot("look into its first process", read("/proc/1/environ"))
	mustNot("see a secret variable", lookUp(t.Variable))
	mustNot("make a user namespace", makeUserNamespace())
	mustNot("start any number of processes", passCap())
	return failures
}

func read(path string) error {
	_, err := os.ReadFile(path)
	return err
}

func write(path string) error { return os.WriteFile(path, []byte("x"), 0o600) }

// hear fails unless a server greets it.
func hear(network, address string) error {
	const patience = 5 * time.Second
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	_, err = io.ReadFull(conn, make([]byte, 1))
	return err
}

// seeProcess fails if this process has a namespace of its own. The number may be in use there too.
func seeProcess(outside int) error {
	if os.Getppid() == 1 && (outside <= os.Getpid()+100 || unix.Kill(outside, 0) != nil) {
		return os.ErrNotExist
	}
	return nil
}

func lookUp(variable string) error {
	if os.Getenv(variable) == "" {
		return os.ErrNotExist
	}
	return nil
}

func makeUserNamespace() error {
	attributes := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}}
	_, err := syscall.ForkExec("/", nil, attributes)
	if errors.Is(err, unix.EACCES) { // it got as far as running the folder
		return nil
	}
	return err
}

// passCap fails if the number of processes has a cap that this one cannot lift.
func passCap() error {
	if os.Getuid() != 0 {
		return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Max: helper.MaxProcesses + 1, Cur: helper.MaxProcesses})
	}
	text, _ := os.ReadFile("/proc/sys/kernel/pid_max") // then there is no number
	if most, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && most <= helper.MaxProcesses {
		return os.ErrPermission
	}
	return nil
}
