package fspath

import "golang.org/x/sys/windows"

// LinkCount is how many names a file has, or 0 if that cannot be told.
func LinkCount(path string) int {
	file, err := Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) != nil {
		return 0
	}
	return int(info.NumberOfLinks)
}
