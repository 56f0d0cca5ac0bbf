//go:build unix

package checkpoint

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/fs/walk"
)

const statIsCheap = true

func (f *folder) isUnchanged() bool {
	dir, err := unix.Open(f.path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(dir) }()
	var now unix.Stat_t
	for _, e := range f.entries {
		if err := unix.Fstatat(dir, e.name, &now, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return false
		}
		stamp := walk.Stamp{Size: now.Size, Modified: now.Mtim.Nano(), Changed: now.Ctim.Nano(), Inode: now.Ino}
		stamp.Mode = e.stamp.Mode // a new mode shows in the time of change
		if stamp != e.stamp && (e.name != "." || !f.hasItsNames()) {
			return false
		}
	}
	return true
}

func (f *folder) hasItsNames() bool {
	if f.names == nil {
		return false
	}
	entries, err := os.ReadDir(f.path)
	isNew := func(entry os.DirEntry) bool { return !f.names[entry.Name()] }
	return err == nil && len(entries) == len(f.names) && !slices.ContainsFunc(entries, isNew)
}
