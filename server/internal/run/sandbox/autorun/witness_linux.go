package autorun

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/run/sandbox/survey"
)

// witness tells a command's changes from the user's. The system does not say who wrote a file, and the path
// that a command names could be a lie. So it glances at the files just before and after commands start writes.
type witness struct {
	index *survey.Index

	mu sync.Mutex
	// areas are the folders that commands could write to.
	areas []string
	seen  map[string]sighting
}

// sighting is how a file, a git folder or the refs of one were at the last glance.
type sighting struct {
	stamp string
	// isBlamed says that a command may have made it so.
	isBlamed bool
	// isOpen says that a command may still have it open for writing.
	isOpen bool
}

// refsOf is the name under which the refs of a git folder are seen.
func refsOf(gitFolder string) string { return filepath.Join(gitFolder, "refs") }

// stampOf changes whenever what is seen under a name does.
func stampOf(name string, kinds survey.Kinds) string {
	if kinds.Has(survey.GitFolder) {
		return walk.Born(name).String()
	}
	info, err := os.Lstat(name)
	if err != nil {
		return ""
	}
	return fmt.Sprint(walk.StampOf(info))
}

// refStamps changes whenever a ref of a git folder does.
func refStamps(gitFolder string) (stamps []walk.Stamp) {
	for _, name := range []string{"HEAD", "packed-refs", "refs", "reftable"} {
		top := filepath.Join(gitFolder, name)
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path != top && !entry.IsDir() { // a ref is replaced by a rename, which dates its folder
				return nil //nolint:nilerr // what is missing has no stamp
			}
			if info, err := entry.Info(); err == nil {
				stamps = append(stamps, walk.StampOf(info))
			}
			return nil
		})
	}
	return stamps
}

func (w *witness) findings() (guarded []survey.Finding) {
	w.mu.Lock()
	areas := w.areas
	w.mu.Unlock()
	for _, found := range w.index.Known() {
		if found.Kinds.Has(survey.AutoRun|survey.GitFolder) && fspath.WithinAny(areas, found.Path) {
			guarded = append(guarded, found)
		}
	}
	return guarded
}

// Glance notes what has changed since the last one. isWriting says that a command has begun a write in between.
func (w *witness) Glance(isWriting bool) {
	findings := w.findings()
	w.mu.Lock()
	defer w.mu.Unlock()
	present := map[string]bool{}
	see := func(name, stamp string, isFile bool) {
		last := w.seen[name]
		isSuspect := isWriting || last.isOpen
		now := sighting{stamp: stamp, isBlamed: last.isBlamed || isSuspect && stamp != last.stamp}
		// A write between the stamp and this test shows at the next glance, which must then still suspect it.
		now.isOpen = isFile && isSuspect && (fschange.InUse(name) || stampOf(name, 0) != stamp)
		w.seen[name] = now
		present[name] = true
	}
	for _, found := range findings {
		isGitFolder := found.Kinds.Has(survey.GitFolder)
		see(found.Path, stampOf(found.Path, found.Kinds), !isGitFolder)
		if isGitFolder {
			see(refsOf(found.Path), fmt.Sprint(refStamps(found.Path)), false)
		}
	}
	maps.DeleteFunc(w.seen, func(name string, _ sighting) bool { return !present[name] })
}

// isUsers reports whether something is as it was last seen, and no command can have made it so.
func (w *witness) isUsers(name, stamp string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	last, isSeen := w.seen[name]
	return isSeen && last.stamp == stamp && !last.isBlamed
}

func (w *witness) isBlamed(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen[name].isBlamed
}

// noteReplaced is for the guard's own change, which no command is to blame for.
func (w *witness) noteReplaced(name, oldStamp, newStamp string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last, isSeen := w.seen[name]; !isSeen || last.stamp == oldStamp {
		w.seen[name] = sighting{stamp: newStamp}
	} else if last.stamp == newStamp {
		w.seen[name] = sighting{stamp: newStamp, isOpen: last.isOpen}
	}
}

// acquit is for something that has been dealt with, in the state that a stamp names.
func (w *witness) acquit(name, stamp string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last := w.seen[name]; last.stamp == stamp {
		last.isBlamed = false
		w.seen[name] = last
	}
}
