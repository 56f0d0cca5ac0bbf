package e2e

import (
	"errors"
	"testing"

	"golang.org/x/sys/windows"
)

// crash ends a program as an access violation would.
func crash(t *testing.T, pid int) {
	handle, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid))
	must(t, err)
	must(t, errors.Join(windows.TerminateProcess(handle, uint32(windows.STATUS_ACCESS_VIOLATION)),
		windows.CloseHandle(handle)))
}
