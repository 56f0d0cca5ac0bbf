package helper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// exitCannotRun is the shell's exit code for a program that could not be run.
	exitCannotRun = 126
	ownProgram    = "/proc/self/exe"

	// The warden finds its two channels at these descriptors.
	ownerFD  = 3
	statusFD = 4

	// ownNamespaces are those that a program shares with no other.
	ownNamespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC
)

// Capabilities are what a process needs, in a user namespace of its own, to build roots and networks.
var Capabilities = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP, unix.CAP_SYS_PTRACE,
	unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN, unix.CAP_SYS_CHROOT,
}

// InUserNamespace starts a process as the same user, with Capabilities, in a new user namespace and some others.
func InUserNamespace(others uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | others,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: Capabilities,
	}
}

func init() { Enter(nil) }

// Forwarder serves the listeners that a warden sends over a socket, one for each port.
type Forwarder func(warden int, ports []uint16)

// Enter never returns in a helper, unless that needs a Forwarder and there is none.
func Enter(forward Forwarder) {
	if len(os.Args) < 2 || os.Args[1] != Argument {
		return
	}
	var p Plan
	code, err := 0, json.Unmarshal([]byte(os.Getenv(planVariable)), &p)
	if len(p.Ports) > 0 && !p.IsWarden && forward == nil {
		return
	}
	if err == nil {
		code, err = p.run(forward)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "confinement:", err)
		code = exitCannotRun
	}
	os.Exit(code)
}

func (p Plan) run(forward Forwarder) (code int, _ error) {
	// Whoever ends the program signals its helpers too, which must stay to tell of its end.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	if p.IsWarden {
		return 0, p.ward()
	}
	go func() { // someone may also have signalled only this process, taking it for the program
		const grace = 3 * time.Second
		received := <-signals
		time.Sleep(grace)
		os.Exit(128 + int(received.(syscall.Signal)))
	}()
	return p.start(forward)
}

// ending is the warden's report on the program's own process.
type ending struct {
	Status syscall.WaitStatus
	// IsLast says that it has left no process behind.
	IsLast bool
}

// start starts the warden, and returns the program's exit code.
func (p Plan) start(forward Forwarder) (code int, err error) {
	p.IsWarden = true
	env, err := p.Env(programEnv())
	if err != nil {
		return 0, err
	}
	reports, status, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	if p.Door != "" {
		err = p.startJoined(env, status)
	} else {
		err = p.startAlone(env, status, forward)
	}
	if err := cmp.Or(err, status.Close()); err != nil {
		return 0, err
	}
	var end ending
	if json.NewDecoder(reports).Decode(&end) != nil {
		end = ending{Status: exitCannotRun << 8, IsLast: true} // the warden has said why
	}
	for end.IsLast {
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	if end.Status.Signaled() {
		return 128 + int(end.Status.Signal()), nil
	}
	return end.Status.ExitStatus(), nil
}

// startAlone starts the warden in new namespaces, whose owner this process then is.
func (p Plan) startAlone(env []string, status *os.File, forward Forwarder) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := pair[0], pair[1]
	defer unix.Close(theirs)
	attributes := InUserNamespace(ownNamespaces | unix.CLONE_NEWUTS)
	if !p.SharesNetwork {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	files := []uintptr{0, 1, 2, ownerFD: uintptr(theirs), statusFD: status.Fd()}
	_, err = syscall.ForkExec(ownProgram, os.Args, &syscall.ProcAttr{Env: env, Files: files, Sys: attributes})
	if err == nil && len(p.Ports) > 0 {
		go forward(ours, p.Ports)
	}
	return err
}
