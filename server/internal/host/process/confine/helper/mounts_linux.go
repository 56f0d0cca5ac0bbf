package helper

import (
	"cmp"
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const memorySize = "256m"

// openPath opens an entry itself, without reading it. It fails at any link on the way.
func openPath(dir int, path string) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	if dir != unix.AT_FDCWD {
		path = "./" + path
	}
	return unix.Openat2(dir, path, &how)
}

// isGone reports whether a path no longer leads, without a link, to anything.
func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func isFolder(descriptor int) bool {
	var stat unix.Stat_t
	return unix.Fstat(descriptor, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR
}

// cloneAt is clone for a path.
func cloneAt(dir int, path string, access Access) (int, error) {
	source, err := openPath(dir, path)
	if err != nil {
		return 0, err
	}
	defer unix.Close(source)
	return clone(source, access)
}

// clone makes a detached mount of an entry and all that is mounted below it.
func clone(source int, access Access) (int, error) {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_EMPTY_PATH
	mount, err := unix.OpenTree(source, "", flags)
	if err != nil {
		return 0, err
	}
	return mount, restrictMount(mount, access, unix.AT_RECURSIVE)
}

func restrictMount(mount int, access Access, flags uint) error {
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID}
	if access != Write {
		attributes.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if access != Device {
		attributes.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	return unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|flags, &attributes)
}

// newMemoryMount makes a detached, empty file system.
func newMemoryMount() (int, error) {
	system, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return 0, err
	}
	defer unix.Close(system)
	modeErr := unix.FsconfigSetString(system, "mode", "755")
	sizeErr := unix.FsconfigSetString(system, "size", memorySize)
	if err := cmp.Or(modeErr, sizeErr, unix.FsconfigCreate(system)); err != nil {
		return 0, err
	}
	return unix.Fsmount(system, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
}

func moveMount(mount, target int) error {
	return unix.MoveMount(mount, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func (r *root) mountAt(mount int, path string) error {
	target, err := openPath(r.dir, path)
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return moveMount(mount, target)
}

// inParent calls create with the folder and the name of a path. An entry that is there already will do.
func (r *root) inParent(path string, create func(dir int, name string) error) error {
	dir, err := openPath(r.dir, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	if err := create(dir, filepath.Base(path)); !errors.Is(err, unix.EEXIST) {
		return err
	}
	return nil
}

func (r *root) makeEntry(path string, isFolder bool) error {
	return r.inParent(path, func(dir int, name string) error {
		if isFolder {
			return unix.Mkdirat(dir, name, 0o755)
		}
		return unix.Mknodat(dir, name, unix.S_IFREG, 0)
	})
}

func (r *root) makeLink(path, target string) error {
	return r.inParent(path, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}
