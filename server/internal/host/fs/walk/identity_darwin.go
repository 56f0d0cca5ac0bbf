package walk

import (
	"io/fs"
	"syscall"
	"time"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctimespec.Nano(), stat.Ino
}

// FileClock returns a time such that no file written from now on is dated before it.
func FileClock() time.Time { return time.Now().Add(-time.Millisecond) }

// Born is when a file was made, or zero if it has gone.
func Born(path string) time.Time {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Birthtimespec.Unix())
}
