package walk

import (
	"io/fs"
	"syscall"
	"time"
)

// A folder's listing has no file ids, but a replaced file has another birth.
func identity(info fs.FileInfo) (changed int64, inode uint64) {
	return info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds(), 0
}

// FileClock is a time before which no file that is written from now on is
// dated. Their clock moves in ticks of up to 16 ms.
func FileClock() time.Time { return time.Now().Add(-16 * time.Millisecond) }

// Born is when the file with a stamp was made.
func Born(_ string, stamp Stamp) time.Time { return time.Unix(0, stamp.Changed) }
