package confine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	// referABI, of Linux 5.19, is the first that lets a program move a file between its own folders.
	referABI = 2
	// scopedABI, of Linux 6.12, is the first to shut abstract Unix sockets, such
	// as X11's, which otherwise only a network namespace does.
	scopedABI = 6
	// exitCannotRun is the shell's exit code for a program that could not be run.
	exitCannotRun = 126
)

func supported(limits Limits) error {
	abi, err := landlock.LandlockGetABIVersion()
	switch {
	case err != nil || abi < referABI:
		return errors.New("it needs Linux 5.19 or later, with Landlock turned on")
	case limits.Network && abi < scopedABI:
		return errors.New("for one that uses the network, it needs Linux 6.12 or later")
	}
	return trial()
}

// trial sets up confinement without a command, since no setting tells whether a container or AppArmor forbids it.
var trial = sync.OnceValue(func() error {
	helper, err := plan{}.helperCommand()
	if err != nil {
		return err
	}
	if output, err := helper.Cmd().CombinedOutput(); err != nil {
		cause := cmp.Or(strings.TrimSpace(string(output)), err.Error())
		return fmt.Errorf("the system does not allow user namespaces (%s)", cause)
	}
	return nil
})

// Main is the helper's main function. It runs twice: outside, to make the
// namespaces and forward the ports, and inside, where it becomes the command.
func Main() int {
	runtime.LockOSThread() // capabilities and the signal at a parent's death belong to a thread
	code, err := runHelper()
	if err != nil {
		fmt.Fprintln(os.Stderr, "confinement:", err)
		return exitCannotRun
	}
	return code
}

func runHelper() (code int, err error) {
	var p plan
	if err := json.Unmarshal([]byte(os.Getenv(planVariable)), &p); err != nil {
		return 0, err
	}
	if p.Inside {
		return 0, p.execInside()
	}
	return p.runInNamespaces()
}

// runInNamespaces starts the helper again in new namespaces, and returns its exit code.
func (p plan) runInNamespaces() (code int, err error) {
	p.Inside = true
	helper, err := p.helperCommand()
	if err != nil {
		return 0, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return 0, err
	}
	cmd := helper.Cmd()
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP},
		Pdeathsig:   syscall.SIGKILL,
	}
	if !p.Limits.Network {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET
	}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return 0, err
	}
	go forwardPorts(ours, p.Limits.Ports)
	_ = cmd.Wait() // ProcessState has the outcome
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// execInside confines this process and replaces it with the command. It returns only if it fails, or has no command.
func (p plan) execInside() error {
	outside := os.NewFile(3, "the helper outside")
	if !p.Limits.Network {
		if err := offerPorts(outside, p.Limits.Ports); err != nil {
			return fmt.Errorf("set up loopback: %w", err)
		}
	}
	if err := outside.Close(); err != nil {
		return err
	}
	view, err := viewOf(p)
	if err != nil {
		return err
	}
	if err := view.mount(); err != nil {
		return fmt.Errorf("build the root: %w", err)
	}
	if err := os.Chdir(p.Command.Dir); err != nil {
		if err := os.Chdir("/tmp"); err != nil {
			return err
		}
	}
	// The kernel's session keyring may hold tickets and disk keys. A kernel may also have none.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	restrictErr := view.restrict()
	dropErr := dropCapabilities()
	signalErr := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)
	if err := errors.Join(restrictErr, dropErr, signalErr); err != nil {
		return err
	}
	if p.Command.Path == "" {
		return nil
	}
	err = unix.Exec(p.Command.Path, p.Command.Args, p.Command.Env)
	return fmt.Errorf("run %s: %w", p.Command.Path, err)
}

// dropCapabilities leaves none, even to root, who would regain the bounding set at exec.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			break // past the last one that the kernel knows
		}
		if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
