//go:build unix

package checkpoint

import (
	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/fs/walk"
)

const statIsCheap = true

func (f *folder) stands() bool {
	dir, err := unix.Open(f.path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(dir) }()
	var now unix.Stat_t
	for _, e := range f.entries {
		if unix.Fstatat(dir, e.name, &now, unix.AT_SYMLINK_NOFOLLOW) != nil ||
			e.stamp != (walk.Stamp{
				Size:     now.Size,
				Modified: now.Mtim.Nano(),
				Changed:  now.Ctim.Nano(),
				Inode:    now.Ino,
				Mode:     e.stamp.Mode,
			}) {
			return false // a new mode shows in the time of change
		}
	}
	return true
}
