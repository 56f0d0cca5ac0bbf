package walk

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), stat.Ino
}

// FileClock returns a time such that no file written from now on is dated before it.
func FileClock() time.Time {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // every kernel has this clock
	return time.Unix(now.Unix())
}

// Born is when a file was made, or zero if its file system does not say.
func Born(path string) time.Time {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Btime.Sec == 0 {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
