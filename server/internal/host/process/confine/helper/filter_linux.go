package helper

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Where a filter finds the parts of a system call.
const (
	numberOffset       = 0
	architectureOffset = 4
	argumentsOffset    = 16
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF
	absent = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)

	writingFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	// otherABI marks the calls of x32, which go by numbers of their own.
	otherABI = 0x40000000
)

type filter []unix.SockFilter

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func loadArgument(index uint32) unix.SockFilter { return load(argumentsOffset + 8*index) }

func verdict(result uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: result}
}

// when runs steps, which end in a verdict, if the loaded word passes a test.
func when(test uint16, value uint32, steps ...unix.SockFilter) filter {
	jump := unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(steps))}
	return append(filter{jump}, steps...)
}

// onAny gives a result if the loaded word is one of some values.
func onAny(result uint32, values ...uint32) (steps filter) {
	for _, value := range values {
		steps = append(steps, when(unix.BPF_JEQ, value, verdict(result))...)
	}
	return steps
}

// onFlags gives a call a result if one of its arguments has any of some flags.
func onFlags(result, call, argument, flags uint32) filter {
	flagged := when(unix.BPF_JSET, flags, verdict(result))
	return when(unix.BPF_JEQ, call, slices.Concat(filter{loadArgument(argument)}, flagged, filter{verdict(allow)})...)
}

// refusals shut the ways that namespaces leave open.
func refusals() filter {
	const forbidden = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	// Other families, such as VSOCK, know no network namespace.
	families := slices.Concat(
		filter{loadArgument(0)},
		onAny(allow, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK),
		filter{verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT))},
	)
	return slices.Concat(
		when(unix.BPF_JGE, otherABI, verdict(absent)),
		// No filter sees what io_uring does, nor the flags of clone3. Programs do without both.
		onAny(absent, unix.SYS_IO_URING_SETUP, unix.SYS_CLONE3, unix.SYS_USERFAULTFD, unix.SYS_BPF),
		onAny(absent, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY),
		onFlags(forbidden, unix.SYS_CLONE, 0, unix.CLONE_NEWUSER),
		onFlags(forbidden, unix.SYS_UNSHARE, 0, unix.CLONE_NEWUSER),
		when(unix.BPF_JEQ, unix.SYS_SOCKET, families...),
	)
}

// notifications let the owner of the namespaces hear of each connection, each server, and each start of a write.
func notifications() filter {
	return slices.Concat(
		onAny(notify, unix.SYS_CONNECT, unix.SYS_LISTEN),
		onFlags(notify, unix.SYS_OPENAT, 2, writingFlags),
		onAny(notify, unix.SYS_OPENAT2, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_TRUNCATE),
		onAny(notify, unix.SYS_MKNODAT),
		olderWrites(),
	)
}

// filterCalls installs the filter. If it is watched, the owner gets the descriptor of its notifications.
func filterCalls(watched bool) error {
	if architecture == 0 {
		return errors.New("it is known only for x86-64 and ARM64")
	}
	ownCalls := append(filter{load(numberOffset)}, refusals()...)
	var flags uintptr
	if watched {
		ownCalls = append(ownCalls, notifications()...)
		flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	ownCalls = append(ownCalls, verdict(allow))
	steps := slices.Concat(
		filter{load(architectureOffset)},
		when(unix.BPF_JEQ, architecture, ownCalls...),
		filter{verdict(absent)},
	)
	program := unix.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	if !watched {
		return nil
	}
	defer unix.Close(int(listener))
	return SendFiles(ownerFD, int(listener))
}
