package fschange

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// hold makes other programs wait, for a moment, when they open a file that
// Deskhand has open. It is a lease, which only the file's owner can take, and
// only while nobody else has the file open; without one it does nothing.
type hold struct {
	file   *os.File
	leased bool
}

func newHold(file *os.File) *hold { return &hold{file: file} }

// holdStaged takes over a staged file that is written and flushed.
func holdStaged(file *os.File) (*hold, error) { return newHold(file), nil }

func (h *hold) begin() { h.leased = setLease(h.file, unix.F_WRLCK) == nil }

// beginAlone is begin for a file that others may have open. It waits for them
// a little, and then goes on: what they write later still reaches the file.
func (h *hold) beginAlone() {
	_ = retryInUse(func() error {
		err := setLease(h.file, unix.F_WRLCK)
		h.leased = err == nil
		if isShare(h.file) {
			return nil
		}
		return err
	})
}

// end lets the waiting programs go on, and closes the file.
func (h *hold) end() {
	if h.leased {
		_ = setLease(h.file, unix.F_UNLCK) // closing is not enough while a child is being started
	}
	h.leased = false
	_ = h.file.Close()
}

// writerWaits reports whether a program is waiting to write to the file.
func (h *hold) writerWaits() bool {
	if !h.leased {
		return false
	}
	wanted, err := unix.FcntlInt(h.file.Fd(), unix.F_GETLEASE, 0)
	return err == nil && wanted == unix.F_UNLCK
}

// openToMirror opens an entry for mirror, or returns nil if it cannot serve.
func (h *hold) openToMirror(entry string) *os.File {
	if state, _ := Stat(entry); !h.leased || state.Kind != File || state.Size > MaxKeptBytes {
		return nil
	}
	file, _ := openEntry(entry, os.O_RDONLY) // nil says it
	return file
}

// mirror gives the held file the content of source, and returns its state.
func (h *hold) mirror(source *os.File) (State, bool) {
	if source == nil {
		return State{}, false
	}
	size, err := io.Copy(io.NewOffsetWriter(h.file, 0), source)
	if err != nil || h.file.Truncate(size) != nil {
		return State{}, false
	}
	state, err := withHash(h.file, State{Kind: File, Size: size})
	return state, err == nil
}

func setLease(file *os.File, kind int) error {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, kind)
	return err
}

// hasWriter reports whether a file is known to be open for writing elsewhere.
func hasWriter(file *os.File) bool {
	err := setLease(file, unix.F_RDLCK)
	if err == nil {
		_ = setLease(file, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN) && !isShare(file)
}

// isShare reports whether a file lies on a server, where a refused lease says nothing.
func isShare(file *os.File) bool {
	var volume unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &volume) != nil {
		return true
	}
	switch uint32(volume.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return true
	}
	return false
}
