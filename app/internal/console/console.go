// Package console tells the user about failures: on standard error, and in the exit code.
package console

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// Note prints one line on standard error. The text may be an agent's, so its
// control characters are escaped.
func Note(format string, args ...any) {
	_, _ = fmt.Fprintln(os.Stderr, control.Visible(fmt.Sprintf(format, args...)))
}

// Reported marks an error that the user has already seen, so that Report does not repeat it.
func Reported(err error) error { return reportedError{err} }

type reportedError struct{ error }

func (r reportedError) Unwrap() error { return r.error }

// Report prints an error, and what to do about it.
func Report(err error) {
	if _, seen := errors.AsType[reportedError](err); seen {
		return
	}
	for line := range strings.Lines("deskhand: " + err.Error()) {
		Note("%s", strings.TrimSuffix(line, "\n"))
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Hint != "" {
		Note("%s", failure.Hint)
	} else if errors.Is(err, control.ErrNotRunning) {
		Note("Start it with `deskhand start`, or with `deskhand serve` for no GUI.")
	}
}

var exitCodes = map[fault.Code]int{fault.PortInUse: 2, fault.StateLocked: 3, fault.BadConfig: 4, fault.Denied: 5}

// ExitCode is the code with which the program ends after err, which may be nil.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if code, known := exitCodes[fault.CodeOf(err)]; known {
		return code
	}
	if errors.Is(err, fs.ErrPermission) {
		return exitCodes[fault.Denied]
	}
	return 1
}
