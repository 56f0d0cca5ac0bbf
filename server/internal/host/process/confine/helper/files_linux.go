package helper

import (
	"cmp"
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// SendFiles passes open descriptors over a Unix socket.
func SendFiles(socket int, descriptors ...int) error {
	return unix.Sendmsg(socket, []byte{0}, unix.UnixRights(descriptors...), nil, unix.MSG_NOSIGNAL)
}

// ReceiveFiles waits for what one SendFiles has passed.
func ReceiveFiles(socket, count int) ([]int, error) {
	rights := make([]byte, unix.CmsgSpace(4*count))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if errors.Is(err, unix.EINTR) {
		return ReceiveFiles(socket, count)
	}
	if err != nil || size == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(rights[:size])
	if err != nil {
		return nil, err
	}
	return unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
}
