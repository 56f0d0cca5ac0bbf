package proc

import (
	"strconv"

	"golang.org/x/sys/windows"
)

// status is what the system says of a live process.
type status struct{ start string }

func inspect(pid int) (status, bool) {
	const access = windows.PROCESS_QUERY_LIMITED_INFORMATION | windows.SYNCHRONIZE
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return status{}, false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if event, _ := windows.WaitForSingleObject(process, 0); event != uint32(windows.WAIT_TIMEOUT) {
		return status{}, false
	}
	var created, unused windows.Filetime
	err = windows.GetProcessTimes(process, &created, &unused, &unused, &unused)
	return status{start: strconv.FormatInt(created.Nanoseconds(), 10)}, err == nil
}
