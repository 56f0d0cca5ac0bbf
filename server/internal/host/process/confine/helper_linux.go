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
	// failed is the shell's exit code for a program that could not be run.
	failed = 126
)

func supported(limits Limits) error {
	switch abi, err := landlock.LandlockGetABIVersion(); {
	case err != nil || abi < referABI:
		return errors.New("it needs Linux 5.19 or later, with Landlock turned on")
	case limits.Network && abi < scopedABI:
		return errors.New("for one that uses the network, it needs Linux 6.12 or later")
	}
	return trial()
}

// trial builds the walls round nothing, since no setting tells whether a container or AppArmor forbids that.
var trial = sync.OnceValue(func() error {
	helper, err := order{}.helper()
	if err != nil {
		return err
	}
	if said, err := helper.Cmd().CombinedOutput(); err != nil {
		return fmt.Errorf("the system does not allow user namespaces (%s)",
			cmp.Or(strings.TrimSpace(string(said)), err.Error()))
	}
	return nil
})

// Main is the helper's main function. It runs twice: outside, to make the
// namespaces and carry the ports, and inside, where it becomes the command.
func Main() int {
	runtime.LockOSThread() // capabilities and the signal at a parent's death belong to a thread
	var o order
	code := 0
	err := json.Unmarshal([]byte(os.Getenv(orderVariable)), &o)
	if err == nil && o.Inside {
		err = o.become()
	} else if err == nil {
		code, err = o.enclose()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "confinement:", err)
		return failed
	}
	return code
}

func (o order) enclose() (code int, err error) {
	o.Inside = true
	helper, err := o.helper()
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
	if !o.Limits.Network {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNET
	}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return 0, err
	}
	go carryPorts(ours, o.Limits.Ports)
	_ = cmd.Wait() // the status tells
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// become returns only if it fails, or has no command.
func (o order) become() error {
	outside := os.NewFile(3, "the helper outside")
	if !o.Limits.Network {
		if err := offerPorts(outside, o.Limits.Ports); err != nil {
			return fmt.Errorf("set up loopback: %w", err)
		}
	}
	if err := outside.Close(); err != nil {
		return err
	}
	view, err := viewOf(o)
	if err != nil {
		return err
	}
	if err := view.mount(); err != nil {
		return fmt.Errorf("build the root: %w", err)
	}
	if os.Chdir(o.Command.Dir) != nil {
		if err := os.Chdir("/tmp"); err != nil {
			return err
		}
	}
	// The kernel's session keyring may hold tickets and disk keys. A kernel may also have none.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	if err := errors.Join(view.restrict(), dropCapabilities(),
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0)); err != nil || o.Command.Path == "" {
		return err
	}
	return fmt.Errorf("run %s: %w", o.Command.Path, unix.Exec(o.Command.Path, o.Command.Args, o.Command.Env))
}

// dropCapabilities leaves none, even to root, who would regain the bounding set at exec.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
