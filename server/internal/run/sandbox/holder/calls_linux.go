package holder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/web/netguard"
)

// call is a system call that waits for the holder, as struct seccomp_notif lays it out.
type call struct {
	id        uint64
	thread    uint32
	_         uint32
	number    int32
	_         uint32
	_         uint64
	arguments [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	error int32
	flags uint32
}

func ioctl(descriptor int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(descriptor), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// answerCalls lets a command's writes go on, and takes over its connections. No wall
// rests on what it reads from the command's memory: a call that goes on is held by the namespaces.
func (h *holder) answerCalls(c *command, calls int) {
	defer unix.Close(calls)
	// From Linux 6.6 on, this makes the turn to the holder and back several times quicker.
	_ = unix.IoctlSetInt(calls, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		waiting := []unix.PollFd{{Fd: int32(calls), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); err != nil {
			continue
		}
		if waiting[0].Revents&unix.POLLIN == 0 {
			return // its last process has gone
		}
		var next call
		if ioctl(calls, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&next)) != nil {
			continue // a signal has cut the call short
		}
		reply := response{id: next.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		answer := func() {
			_ = ioctl(calls, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // it may have been killed
		}
		switch {
		case next.number == unix.SYS_CONNECT || next.number == unix.SYS_LISTEN:
			if isDone, err := h.takeOver(c, calls, next); isDone {
				errno, _ := errors.AsType[unix.Errno](err)
				reply = response{id: next.id, error: -int32(errno)}
			}
			answer()
		case len(c.Walls.Writable) == 0: // it can change nothing of the user's, as a language server cannot
			answer()
		default:
			h.writes.let(int(next.thread), answer)
		}
	}
}

// takeOver makes a call of connect or listen for the command, if the network needs that.
func (h *holder) takeOver(c *command, calls int, waiting call) (isDone bool, result error) {
	var to netip.AddrPort
	if waiting.number == unix.SYS_CONNECT {
		if to = destinationOf(waiting); !to.IsValid() {
			return false, nil
		}
	}
	socket, err := socketOf(waiting)
	if err != nil {
		return false, nil
	}
	defer unix.Close(socket)
	// If the call has ended, the thread's number may be another's by now.
	if ioctl(calls, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&waiting.id)) != nil {
		return false, nil
	}
	if to.IsValid() {
		return h.network.Connect(socket, to, func(program net.Conn, to netguard.Origin) { h.passOut(c, program, to) })
	}
	isDone, clash := h.network.Listen(socket, int(int32(waiting.arguments[1])), c.Walls.OwnPorts)
	if clash != nil {
		h.note(c, "Only commands in the sandbox can reach its server, since %v. For the browser, choose another port.",
			clash)
	}
	return isDone, nil
}

// destinationOf is not valid for an address of another family than IP.
func destinationOf(connect call) netip.AddrPort {
	name := make([]byte, unix.SizeofSockaddrInet6)
	size := min(int(uint32(connect.arguments[2])), len(name))
	ours := []unix.Iovec{{Base: &name[0]}}
	ours[0].SetLen(size)
	theirs := []unix.RemoteIovec{{Base: uintptr(connect.arguments[1]), Len: size}}
	if _, err := unix.ProcessVMReadv(int(connect.thread), ours, theirs, 0); err != nil {
		return netip.AddrPort{}
	}
	port := binary.BigEndian.Uint16(name[2:])
	switch binary.NativeEndian.Uint16(name) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(name[4:])), port)
	case unix.AF_INET6:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(name[8:])), port)
	}
	return netip.AddrPort{}
}

// socketOf gives a copy of the descriptor that is a call's first argument.
func socketOf(waiting call) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", waiting.thread))
	if err != nil {
		return 0, err
	}
	var pid int
	_, rest, _ := bytes.Cut(status, []byte("\nTgid:"))
	if _, err := fmt.Sscan(string(rest), &pid); err != nil {
		return 0, err
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, int(int32(waiting.arguments[0])), 0)
}
