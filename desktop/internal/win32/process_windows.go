package win32

import (
	"github.com/lxn/win"
	"golang.org/x/sys/windows"

	"deskhand/desktop/internal/user32"
	"deskhand/desktop/system"
)

type process struct {
	system.App
	elevated bool
}

// processes is a cache, so that a process is not inspected again for each of its windows.
type processes map[uint32]process

func (known processes) of(window win.HWND) process {
	var pid uint32
	win.GetWindowThreadProcessId(window, &pid)
	if _, ok := known[pid]; !ok {
		known[pid] = inspect(pid)
	}
	return known[pid]
}

// inspect assumes that a process which it may not look into has higher rights.
func inspect(pid uint32) process {
	found := process{App: system.App{PID: int(pid)}, elevated: !windows.GetCurrentProcessToken().IsElevated()}
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return found
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it was just opened
	var path [1024]uint16
	size := uint32(len(path))
	if err := windows.QueryFullProcessImageName(handle, 0, &path[0], &size); err == nil {
		found.Executable = user32.Text(path[:size])
	}
	var token windows.Token
	if err := windows.OpenProcessToken(handle, windows.TOKEN_QUERY, &token); err == nil {
		found.elevated = found.elevated && token.IsElevated()
		_ = token.Close()
	}
	return found
}
