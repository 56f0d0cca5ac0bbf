//go:build unix

package fspath

import "syscall"

// LinkCount is how many names a file has, or 0 if that cannot be told.
func LinkCount(path string) int {
	var stat syscall.Stat_t
	if syscall.Lstat(path, &stat) != nil {
		return 0
	}
	return int(stat.Nlink)
}
