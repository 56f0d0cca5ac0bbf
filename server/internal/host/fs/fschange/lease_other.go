//go:build !linux

package fschange

import "os"

// lease would make other programs wait when they open a file, which only Linux can.
type lease struct{ file *os.File }

func newLease(file *os.File) *lease { return &lease{file: file} }

// leaseStaged closes the staged file: Windows renames none that is open.
func leaseStaged(file *os.File) (*lease, error) { return new(lease), file.Close() }

func (*lease) begin()                        {}
func (*lease) beginWaiting()                 {}
func (l *lease) end()                        { closeNow(l.file) }
func (*lease) writerWaits() bool             { return false }
func (*lease) openToMirror(string) *os.File  { return nil }
func (*lease) mirror(*os.File) (State, bool) { return State{}, false }
