package textfile

import (
	"strconv"

	"golang.org/x/sys/windows"
)

// legacyName is the code page in which this user's older programs save text.
func legacyName() string {
	const utf8CodePage = 65001
	if page := windows.GetACP(); page != utf8CodePage {
		return "cp" + strconv.Itoa(int(page))
	}
	return "windows-1252"
}
