//go:build !linux

package fschange

import "os"

// hold would make other programs wait when they open a file, which only Linux can.
type hold struct{ file *os.File }

func newHold(file *os.File) *hold { return &hold{file: file} }

// holdStaged closes the staged file: Windows renames none that is open.
func holdStaged(file *os.File) (*hold, error) { return new(hold), file.Close() }

func (*hold) begin()                        {}
func (*hold) beginAlone()                   {}
func (h *hold) end()                        { closeNow(h.file) }
func (*hold) writerWaits() bool             { return false }
func (*hold) openToMirror(string) *os.File  { return nil }
func (*hold) mirror(*os.File) (State, bool) { return State{}, false }
