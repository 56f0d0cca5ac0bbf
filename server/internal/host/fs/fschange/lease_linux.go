package fschange

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// lease makes other programs wait, for a moment, when they open a file that
// Deskhand has open. Only the file's owner can take one, and only while nobody
// else has the file open. If it could not be taken, it does nothing.
type lease struct {
	file *os.File
	held bool
}

func newLease(file *os.File) *lease { return &lease{file: file} }

// leaseStaged takes over a staged file that is written and flushed.
func leaseStaged(file *os.File) (*lease, error) { return newLease(file), nil }

func (l *lease) begin() { l.held = setLease(l.file, unix.F_WRLCK) == nil }

// beginWaiting is begin for a file that others may have open. It waits for them
// a little, and then goes on: what they write later still reaches the file.
func (l *lease) beginWaiting() {
	_ = retryInUse(func() error {
		err := setLease(l.file, unix.F_WRLCK)
		l.held = err == nil
		if isShare(l.file) {
			return nil
		}
		return err
	})
}

// end lets the waiting programs go on, and closes the file.
func (l *lease) end() {
	if l.held {
		_ = setLease(l.file, unix.F_UNLCK) // closing is not enough while a child is being started
	}
	l.held = false
	_ = l.file.Close()
}

// writerWaits reports whether a program is waiting to write to the file.
func (l *lease) writerWaits() bool {
	if !l.held {
		return false
	}
	wanted, err := unix.FcntlInt(l.file.Fd(), unix.F_GETLEASE, 0)
	return err == nil && wanted == unix.F_UNLCK
}

// openToMirror opens an entry for mirror, or returns nil if it cannot serve.
func (l *lease) openToMirror(entry string) *os.File {
	if state, _ := Stat(entry); !l.held || state.Kind != File || state.Size > MaxKeptBytes {
		return nil
	}
	file, _ := openEntry(entry, os.O_RDONLY) // the file is nil after an error
	return file
}

// mirror gives the leased file the content of source, and returns its state.
func (l *lease) mirror(source *os.File) (State, bool) {
	if source == nil {
		return State{}, false
	}
	size, err := io.Copy(io.NewOffsetWriter(l.file, 0), source)
	if err != nil {
		return State{}, false
	}
	if err := l.file.Truncate(size); err != nil {
		return State{}, false
	}
	state, err := withHash(l.file, State{Kind: File, Size: size})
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

// isShare reports whether a file lies on a server, where a refused lease does not mean that it is in use.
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
