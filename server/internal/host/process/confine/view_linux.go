package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/fs/fspath"
)

const (
	// oldRoot is where the computer's files are while the new root is built.
	oldRoot     = "/.old"
	scratchSize = "size=256m"
)

// access is ordered: if a path is given two, the later constant wins.
type access int

const (
	read access = iota
	write
	hidden
)

// place is a path that the command sees, or is kept from seeing.
type place struct {
	spelled, resolved string
	access            access
	folder            bool
}

// view is the places of a command. A place comes after those that contain it.
type view []place

func viewOf(p plan) (view, error) {
	var v view
	add := func(paths []string, how access) (missing error) {
		for _, path := range paths {
			resolved, err := filepath.EvalSymlinks(path)
			info, statErr := os.Stat(resolved)
			if err == nil && statErr == nil && filepath.IsAbs(path) && resolved != "/" {
				v = append(v, place{spelled: path, resolved: resolved, access: how, folder: info.IsDir()})
			} else {
				missing = fmt.Errorf("%s cannot be opened to the program: it is missing, relative or the root", path)
			}
		}
		return missing
	}
	_ = add(p.Runtime, read)
	_ = add(p.Limits.Hide, hidden)
	err := errors.Join(
		add([]string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}, write),
		add(p.Limits.Read, read), add(p.Limits.Write, write),
	)
	slices.SortFunc(v, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.resolved, b.resolved), cmp.Compare(a.access, b.access))
	})
	return v, err
}

// mount swaps the root for one that holds only the view. Landlock alone would
// leave names, modes and, on most kernels, every Unix socket within reach.
func (v view) mount() error {
	privateErr := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	newRootErr := mountScratch("/tmp")
	if err := cmp.Or(privateErr, newRootErr); err != nil {
		return err
	}
	mkdirErr := os.Mkdir("/tmp"+oldRoot, 0o700)
	pivotErr := unix.PivotRoot("/tmp", "/tmp"+oldRoot)
	if err := cmp.Or(mkdirErr, pivotErr); err != nil {
		return err
	}
	err := errors.Join(
		os.Chdir("/"),
		mountScratch("/tmp"),
		mountScratch("/dev/shm"),
		os.Mkdir("/proc", 0o555),
		os.Symlink("/proc/self/fd", "/dev/fd"),
	)
	if err != nil {
		return err
	}
	// This /proc shows only the command's own processes. A container may refuse it, and most programs do without.
	_ = unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	for i, p := range v {
		if err := p.mount(v[:i].inheritedAccess(p)); err != nil {
			return fmt.Errorf("%s: %w", p.spelled, err)
		}
	}
	if err := errors.Join(unix.Unmount(oldRoot, unix.MNT_DETACH), os.Remove(oldRoot)); err != nil {
		return err
	}
	for _, p := range v {
		if _, err := os.Lstat(p.spelled); err != nil && p.access != hidden {
			// Failures do not matter: the resolved path works in any case.
			_ = os.MkdirAll(filepath.Dir(p.spelled), 0o755)
			_ = os.Symlink(p.resolved, p.spelled)
		}
	}
	return nil
}

// inheritedAccess is the access of the innermost place that contains p. What none contains is hidden.
func (v view) inheritedAccess(p place) access {
	for _, outer := range slices.Backward(v) {
		if fspath.Within(outer.resolved, p.resolved) {
			return outer.access
		}
	}
	return hidden
}

func (p place) mount(inherited access) error {
	var err error
	_, missing := os.Lstat(p.resolved)
	switch {
	case p.access == inherited:
		return nil
	case p.access == hidden:
		return mountScratch(p.resolved)
	case missing != nil && p.folder:
		err = os.MkdirAll(p.resolved, 0o755)
	case missing != nil:
		err = errors.Join(os.MkdirAll(filepath.Dir(p.resolved), 0o755), os.WriteFile(p.resolved, nil, 0o600))
	}
	if err != nil {
		return err
	}
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID}
	if p.access == read {
		attributes.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if err := unix.Mount(oldRoot+p.resolved, p.resolved, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	return unix.MountSetattr(unix.AT_FDCWD, p.resolved, unix.AT_RECURSIVE, &attributes)
}

// mountScratch puts an empty folder in memory at path.
func mountScratch(path string) error {
	mkdirErr := os.MkdirAll(path, 0o755)
	mountErr := unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, scratchSize+",mode=755")
	return cmp.Or(mkdirErr, mountErr)
}

// restrict enters a Landlock domain with the view's rights. Nothing can be mounted after that.
func (v view) restrict() error {
	rules := []landlock.Rule{
		landlock.RODirs("/proc"), landlock.RWDirs("/tmp", "/dev/shm").WithRefer().WithResolveUnix(),
	}
	for _, p := range v {
		switch {
		case p.access == read && p.folder:
			rules = append(rules, landlock.RODirs(p.resolved))
		case p.access == read:
			rules = append(rules, landlock.ROFiles(p.resolved))
		case p.access == write && p.folder:
			rules = append(rules, landlock.RWDirs(p.resolved).WithRefer())
		case p.access == write:
			rules = append(rules, landlock.RWFiles(p.resolved))
		}
	}
	// The namespace limits the network. Best effort is safe, since supported has checked the oldest ABI that will do.
	config := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: landlock.V9.Scoped}
	return config.BestEffort().Restrict(rules...)
}
