package console

import (
	"strconv"

	"golang.org/x/sys/windows"
)

var getOEMCP = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetOEMCP")

// codePage is the one that a new console starts with.
func codePage() string {
	page, _, _ := getOEMCP.Call()
	return "cp" + strconv.Itoa(int(page))
}
