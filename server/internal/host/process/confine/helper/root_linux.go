package helper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// staging is where the new root is built. Any folder would do that every computer has.
	staging = "/dev"
	// terminalPath is where a program's terminal appears.
	terminalPath = "/dev/console"
)

// root is a new root. Landlock alone would leave names, modes and, on most kernels, every Unix socket within reach.
type root struct {
	dir        int
	showsWalls bool
	// above holds the places that contain the one being added, outermost first.
	above []Place
	// frames are the file systems in memory that only lead to places, and folders are their folders.
	frames  []int
	folders map[string]bool
	store   *store
	// pinned holds folders by their device and inode.
	pinned map[[2]uint64]bool
}

// opened is a place with the detached mount of its source, if it has one.
type opened struct {
	Place
	mount int
}

// buildRoot swaps the root for one that holds only the view.
func (p Plan) buildRoot() (*root, error) {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return nil, err
	}
	places, err := openSources(append(p.devices(), p.View.Places...))
	if err != nil {
		return nil, err
	}
	if err := unix.Mount("tmpfs", staging, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=555"); err != nil {
		return nil, err
	}
	r := &root{showsWalls: p.View.ShowsWalls, folders: map[string]bool{"/": true}, pinned: map[[2]uint64]bool{}}
	if r.dir, err = unix.Open(staging, unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return nil, err
	}
	r.frames = []int{r.dir}
	if err := r.addSystem(); err != nil {
		return nil, err
	}
	for i, place := range places {
		holdsMore := i+1 < len(places) && within(place.Path, places[i+1].Path)
		if err := r.addOpened(place, holdsMore); err != nil {
			return nil, fmt.Errorf("%s: %w", place.Path, err)
		}
	}
	return r, r.enter()
}

func (p Plan) devices() []Place {
	places := []Place{
		{Path: "/dev/shm", Access: Scratch},
		{Path: "/dev/ptmx", Access: Link, Source: "pts/ptmx"},
		{Path: "/dev/fd", Access: Link, Source: "/proc/self/fd"},
		{Path: "/dev/stdin", Access: Link, Source: "fd/0"},
		{Path: "/dev/stdout", Access: Link, Source: "fd/1"},
		{Path: "/dev/stderr", Access: Link, Source: "fd/2"},
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		places = append(places, Place{Path: "/dev/" + name, Access: Device, Optional: true})
	}
	if p.Terminal {
		terminal, _ := os.Readlink("/proc/self/fd/0") // without it, opening the source fails
		places = append(places, Place{Path: terminalPath, Source: terminal, Access: Device})
	}
	return places
}

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// sorted puts each place right before those that it contains, and keeps one for each path.
func sorted(places []Place) []Place {
	key := func(place Place) string { return strings.ReplaceAll(place.Path, "/", "\x00") }
	slices.SortFunc(places, func(a, b Place) int {
		return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(b.Access, a.Access))
	})
	return slices.CompactFunc(places, func(a, b Place) bool { return a.Path == b.Path })
}

// openSources follows no link, since one that has appeared in a path could lead anywhere.
func openSources(places []Place) (all []opened, _ error) {
	for _, place := range sorted(places) {
		source := opened{Place: place, mount: -1}
		var err error
		isBound := place.Access == Read || place.Access == Write || place.Access == Device
		if isBound && place.PinnedIn == "" {
			source.mount, err = cloneAt(unix.AT_FDCWD, cmp.Or(place.Source, place.Path), place.Access)
		}
		if err != nil && !place.Optional {
			return nil, fmt.Errorf("%s cannot be opened to the program: %w", place.Path, err)
		}
		if err == nil {
			all = append(all, source)
		}
	}
	return all, nil
}

// addSystem mounts what no folder outside can stand in for.
func (r *root) addSystem() (err error) {
	if r.store, err = newStore(); err != nil {
		return err
	}
	procErr := os.Mkdir(staging+"/proc", 0o555)
	terminalsErr := os.MkdirAll(staging+"/dev/pts", 0o555)
	if err := cmp.Or(procErr, terminalsErr); err != nil {
		return err
	}
	const inert = unix.MS_NOSUID | unix.MS_NOEXEC
	// This /proc shows only the program's own processes. A container may refuse it, and most programs do without.
	_ = unix.Mount("proc", staging+"/proc", "proc", unix.MS_RDONLY|unix.MS_NODEV|inert, "")
	return unix.Mount("devpts", staging+"/dev/pts", "devpts", inert, "newinstance,ptmxmode=0666,mode=620")
}

// addOpened takes the places in sorted order.
func (r *root) addOpened(place opened, holdsMore bool) error {
	r.above = slices.DeleteFunc(r.above, func(outer Place) bool { return !within(outer.Path, place.Path) })
	outer := Place{Access: Hidden}
	if len(r.above) > 0 {
		outer = r.above[len(r.above)-1]
	}
	// A place among the user's own files is there already, and nothing may be made for it.
	isAmongReal := outer.Access != Hidden && !outer.IsPrivate
	switch {
	case place.Access == Way && outer.Access == Hidden:
		return r.makeWay(outer, filepath.Join(place.Path, "any"))
	case place.Access == Way, place.Access == Link && (isAmongReal || holdsMore):
		return nil
	case place.Access == Hidden && !isAmongReal:
		return nil
	case place.Access == Hidden && holdsMore:
		r.above = append(r.above, place.Place)
		return errors.Join(r.addFrame(place.Path), r.pinAbove(place.Place))
	case isAmongReal && place.mount < 0 && place.Access != Scratch:
		return r.cover(place.Place)
	case place.PinnedIn != "":
		return nil
	case !isAmongReal:
		if err := r.makeWay(outer, place.Path); err != nil {
			return err
		}
	}
	r.above = append(r.above, place.Place)
	return r.attach(place, !isAmongReal)
}

// makeWay makes the folders that lead to a path.
func (r *root) makeWay(outer Place, path string) error {
	parent := filepath.Dir(path)
	if parent == "/" || parent == outer.Path || r.folders[parent] {
		return nil
	}
	if err := r.makeWay(outer, parent); err != nil {
		return err
	}
	if err := r.makeEntry(parent, true); err != nil {
		return err
	}
	// The way through a private /tmp is a real folder's, so a write there must not seem to succeed.
	if outer.Path == "/tmp" && filepath.Dir(parent) == outer.Path && r.showsWalls {
		r.above = append(r.above, Place{Path: parent, Access: Hidden})
		return r.addFrame(parent)
	}
	if !outer.IsPrivate || r.folders[filepath.Dir(parent)] {
		r.folders[parent] = true
	}
	return nil
}

func (r *root) addFrame(path string) error {
	frame, err := newMemoryMount()
	if err != nil {
		return err
	}
	r.frames = append(r.frames, frame)
	r.folders[path] = true
	return r.mountAt(frame, path)
}

// attach puts a place at its path, and first makes the entry that it needs there.
func (r *root) attach(place opened, makesEntry bool) (err error) {
	switch place.Access {
	case Link:
		return r.makeLink(place.Path, place.Source)
	case Scratch:
		place.mount, err = newMemoryMount()
	case Copy:
		place.mount, err = r.store.copyOf(place.Content)
	case Way, Read, Device, Write, Hidden:
	}
	if err != nil {
		return err
	}
	defer unix.Close(place.mount)
	if makesEntry {
		if err := r.makeEntry(place.Path, isFolder(place.mount)); err != nil {
			return err
		}
	}
	err = r.mountAt(place.mount, place.Path)
	if place.Optional && isGone(err) {
		return nil
	}
	return err
}

// enter finishes the frames, and makes this the root.
func (r *root) enter() error {
	if r.showsWalls {
		for folder := range r.folders {
			r.mirror(folder)
		}
	}
	for _, frame := range r.frames {
		if err := restrictMount(frame, Read, 0); err != nil {
			return err
		}
	}
	if err := unix.Fchdir(r.dir); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

// mirror gives a frame's folder an unreadable entry for each real one. It cannot be listed.
func (r *root) mirror(folder string) {
	const mostEntries = 2000
	if folder == "/dev" {
		return
	}
	dir, err := openPath(r.dir, folder)
	if err != nil {
		return
	}
	defer unix.Close(dir)
	if folder != "/" {
		_ = unix.Fchmodat(dir, ".", 0o111, 0)
	}
	original, err := os.Open(folder)
	if err != nil {
		return
	}
	defer original.Close()
	entries, _ := original.ReadDir(mostEntries) // what cannot be listed looks missing
	for _, entry := range entries {
		// Each call fails where a place has the name already.
		switch {
		case entry.IsDir():
			_ = unix.Mkdirat(dir, entry.Name(), 0)
		case entry.Type() == os.ModeSymlink:
			target, _ := os.Readlink(filepath.Join(folder, entry.Name()))
			_ = unix.Symlinkat(target, dir, entry.Name())
		default:
			_ = unix.Mknodat(dir, entry.Name(), unix.S_IFREG, 0)
		}
	}
}
