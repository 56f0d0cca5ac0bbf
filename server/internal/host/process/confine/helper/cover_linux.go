package helper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// store is a folder in memory that only the warden can enter. It holds what is mounted over real files.
type store struct {
	dir    int
	copies int
}

const (
	storePath = "/.walls/store"
	// These are its entries. The first two cannot be opened.
	shutFile   = "file"
	shutFolder = "folder"
	pinsFolder = "pins"
)

func newStore() (*store, error) {
	path := staging + storePath
	if err := os.MkdirAll(path, 0); err != nil {
		return nil, err
	}
	if err := unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0"); err != nil {
		return nil, err
	}
	dir, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return &store{dir: dir}, errors.Join(
		unix.Mknodat(dir, shutFile, unix.S_IFREG, 0),
		unix.Mkdirat(dir, shutFolder, 0),
		unix.Mkdirat(dir, pinsFolder, 0),
		// With no size at all, it could pass for an empty file.
		fill(dir, shutFile, []byte("Hidden by Deskhand's sandbox.\n")),
	)
}

func fill(dir int, name string, content []byte) error {
	descriptor, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(descriptor), name)
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// copyOf gives the detached mount of a read-only file.
func (s *store) copyOf(content []byte) (int, error) {
	s.copies++
	name := strconv.Itoa(s.copies)
	if err := fill(s.dir, name, content); err != nil {
		return 0, err
	}
	return cloneAt(s.dir, name, Read)
}

// add covers more places, in a root that is in use.
func (r *root) add(places []Place) error {
	for _, place := range places {
		if err := r.cover(place); err != nil {
			return fmt.Errorf("%s: %w", place.Path, err)
		}
	}
	return nil
}

// cover hides a real file or folder, shows a copy in its place, or makes it read-only. What has gone needs no cover.
func (r *root) cover(place Place) error {
	if err := r.pinAbove(place); err != nil {
		return err
	}
	target, err := openPath(r.dir, place.Path)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(target)
	var mount int
	switch {
	case place.Access == Read:
		mount, err = clone(target, Read)
	case isFolder(target):
		mount, err = cloneAt(r.store.dir, shutFolder, Read)
	case place.Access == Copy:
		mount, err = r.store.copyOf(place.Content)
	default:
		mount, err = cloneAt(r.store.dir, shutFile, Read)
	}
	if err == nil {
		err = errors.Join(moveMount(mount, target), unix.Close(mount))
	}
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

// pinAbove keeps the folders above a place from being renamed. No folder can be while anything is mounted on it,
// even in another view of it. That view lies in the store, since no file could be moved across a mount in the real one.
func (r *root) pinAbove(place Place) error {
	if place.PinnedIn == "" {
		return nil
	}
	for dir := filepath.Dir(place.Path); len(dir) > len(place.PinnedIn); dir = filepath.Dir(dir) {
		if err := r.pin(dir); err != nil && !isGone(err) {
			return err
		}
	}
	return nil
}

func (r *root) pin(path string) error {
	dir, err := openPath(r.dir, path)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	var stat unix.Stat_t
	if err := unix.Fstat(dir, &stat); err != nil {
		return err
	}
	identity := [2]uint64{stat.Dev, stat.Ino}
	if r.pinned[identity] {
		return nil
	}
	r.pinned[identity] = true
	view, err := clone(dir, Read)
	if err != nil {
		return err
	}
	defer unix.Close(view)
	lid, err := cloneAt(r.store.dir, shutFolder, Read)
	if err != nil {
		return err
	}
	defer unix.Close(lid)
	if err := r.mountAt(view, filepath.Join(storePath, pinsFolder)); err != nil {
		return err
	}
	return moveMount(lid, view)
}
