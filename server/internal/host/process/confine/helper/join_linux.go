package helper

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Joined names the namespaces that the owner of a door hands over, in their order.
var Joined = [3]string{"user", "mnt", "net"}

// startJoined starts the warden in the namespaces behind the door.
func (p Plan) startJoined(env []string, status *os.File) error {
	owner, err := dial(p.Door)
	if err != nil {
		return fmt.Errorf("the sandbox has closed: %w", err)
	}
	defer unix.Close(owner)
	if _, err := unix.Write(owner, []byte(p.Ticket+"\n")); err != nil {
		return err
	}
	namespaces, err := ReceiveFiles(owner, len(Joined))
	if err != nil {
		return fmt.Errorf("the sandbox does not admit the command: %w", err)
	}
	program, programErr := syscall.BytePtrFromString(ownProgram)
	args, argsErr := syscall.SlicePtrFromStrings(os.Args)
	variables, envErr := syscall.SlicePtrFromStrings(env)
	// Copies with high numbers cannot be overwritten as the two take their places.
	ownerCopy, ownerErr := unix.FcntlInt(uintptr(owner), unix.F_DUPFD_CLOEXEC, statusFD+1)
	statusCopy, statusErr := unix.FcntlInt(status.Fd(), unix.F_DUPFD_CLOEXEC, statusFD+1)
	if err := cmp.Or(programErr, argsErr, envErr, ownerErr, statusErr); err != nil {
		return err
	}
	defer unix.Close(ownerCopy)
	defer unix.Close(statusCopy)
	entry := &entry{
		namespaces: namespaces, channels: [2]int{ownerCopy, statusCopy},
		program: program, args: &args[0], env: &variables[0],
		header: unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3},
	}
	for _, capability := range Capabilities {
		entry.sets[0].Permitted |= 1 << capability
	}
	entry.sets[0].Effective = entry.sets[0].Permitted
	entry.sets[0].Inheritable = entry.sets[0].Permitted
	return entry.fork()
}

// dial connects by way of the socket's folder, since a socket's path may not be long.
func dial(door string) (int, error) {
	folder, err := unix.Open(filepath.Dir(door), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(folder)
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	name := fmt.Sprintf("/proc/self/fd/%d/%s", folder, filepath.Base(door))
	return socket, unix.Connect(socket, &unix.SockaddrUnix{Name: name})
}

// entry is all that a bare copy of this process needs to become the warden.
type entry struct {
	namespaces []int
	channels   [2]int
	program    *byte
	args, env  **byte
	header     unix.CapUserHeader
	sets       [2]unix.CapUserData
}

// fork is by hand, since only a process with one thread may join a user namespace, and os/exec has no step for that.
func (e *entry) fork() error {
	pid, errno := e.forkAndEnter()
	runtime.KeepAlive(e)
	if errno != 0 {
		return errno
	}
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(int(pid), &status, 0, nil); err != nil {
		return err
	}
	if status.ExitStatus() != 0 {
		return fmt.Errorf("enter the sandbox: %w", syscall.Errno(status.ExitStatus()))
	}
	return nil
}

// forkAndEnter returns only in this process. The copy has no runtime, so it may neither allocate nor grow its stack.
//
//go:nosplit
//go:norace
func (e *entry) forkAndEnter() (pid uintptr, errno syscall.Errno) {
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if pid != 0 || errno != 0 {
		return pid, errno
	}
	for _, namespace := range e.namespaces {
		orExit(unix.SYS_SETNS, uintptr(namespace), 0, 0)
	}
	orExit(unix.SYS_UNSHARE, ownNamespaces, 0, 0)
	// Only a child enters the new namespace of processes.
	if orExit(unix.SYS_CLONE, unix.CLONE_PARENT|uintptr(unix.SIGCHLD), 0, 0) != 0 {
		orExit(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
	orExit(unix.SYS_DUP3, uintptr(e.channels[0]), ownerFD, 0)
	orExit(unix.SYS_DUP3, uintptr(e.channels[1]), statusFD, 0)
	orExit(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&e.header)), uintptr(unsafe.Pointer(&e.sets)), 0)
	for _, capability := range Capabilities {
		orExit(unix.SYS_PRCTL, unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_RAISE, capability)
	}
	program := uintptr(unsafe.Pointer(e.program))
	return orExit(unix.SYS_EXECVE, program, uintptr(unsafe.Pointer(e.args)), uintptr(unsafe.Pointer(e.env))), 0
}

// orExit makes a system call. If that fails, the process exits with the error's number.
//
//go:nosplit
//go:norace
func orExit(call, first, second, third uintptr) uintptr {
	result, _, errno := syscall.RawSyscall6(call, first, second, third, 0, 0, 0)
	if errno != 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, uintptr(errno), 0, 0, 0, 0, 0)
	}
	return result
}
