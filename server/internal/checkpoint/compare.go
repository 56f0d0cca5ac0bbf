package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/fspath"
	"deskhand/server/internal/host/walk"
)

// difference is one path that is not as it was.
type difference struct {
	rel           string
	before, after file
	doubt         fschange.Doubt
	from          *difference // where it was moved from
	movedAway     bool
}

// comparison is a workspace before and after a command.
type comparison struct {
	mark          Mark
	before, after *snapshot
}

func (c comparison) path(rel string) string {
	return filepath.Join(c.mark.Root, filepath.FromSlash(rel))
}

// differences are sorted so that a folder is followed by all that is in it.
func (c comparison) differences() (found []*difference) {
	if c.before == c.after {
		return nil
	}
	for rel, old := range c.before.Files {
		now, seen := c.after.Files[rel]
		if !seen { // it may merely be unwatched now
			var err error
			if now.State, err = observe(c.path(rel), old.State); err != nil {
				continue
			}
		}
		if differ(old.State, now.State) {
			found = append(found, &difference{rel: rel, before: old, after: now})
		}
	}
	for rel, now := range c.after.Files {
		if _, known := c.before.Files[rel]; !known && !c.before.couldMiss(rel) && differ(fschange.State{}, now.State) {
			found = append(found, &difference{rel: rel, after: now})
		}
	}
	slices.SortFunc(found, func(a, b *difference) int {
		return strings.Compare(strings.ReplaceAll(a.rel, "/", "\x00"), strings.ReplaceAll(b.rel, "/", "\x00"))
	})
	return found
}

// observe reads a file only if it may have changed.
func observe(name string, old fschange.State) (fschange.State, error) {
	// What lies behind a folder that became a link, or is now spelled in another case, is not this file.
	resolved, err := fspath.Resolve(name, fspath.Options{KeepLastLink: true, MayReach: func(p string) bool { return fspath.Within(p, name) }})
	if errors.Is(err, fs.ErrPermission) {
		return fschange.State{}, err
	} else if resolved != name {
		return fschange.State{}, nil
	}
	if now, err := fschange.Stat(name); err != nil || now.Matches(old) {
		return now, err
	}
	return fschange.Observe(name)
}

func differ(before, after fschange.State) bool {
	if before.Kind == fschange.Special || before.Kind == fschange.Absent && after.Kind == fschange.Special {
		return false // sockets and FIFOs come and go with their programs
	}
	return !before.Matches(after) || before.Kind == fschange.File && before.Mode != after.Mode
}

// renameKey is what a rename leaves alone.
type renameKey struct {
	identity       uint64
	size, modified int64
	folderName     string
}

// keyOf is false for what is not worth moving back, since it can be made again.
func keyOf(s *snapshot, rel string, f file) (renameKey, bool) {
	key := renameKey{identity: f.Stamp.Identity(), size: f.Stamp.Size, modified: f.Stamp.Modified}
	if f.State.Kind == fschange.Dir {
		key.folderName = path.Base(rel)
		return key, s.Skipped[rel]
	}
	return key, f.State.Kind == fschange.File
}

// pairMoves finds the entries that went from one path to another that was free.
func (c comparison) pairMoves(differences []*difference) {
	origins, arrivals := map[renameKey][]*difference{}, map[renameKey][]*difference{}
	for _, d := range differences {
		if key, ok := keyOf(c.before, d.rel, d.before); ok && d.after.State.Kind == fschange.Absent {
			origins[key] = append(origins[key], d)
		}
		if key, ok := keyOf(c.after, d.rel, d.after); ok && d.before.State.Kind == fschange.Absent {
			arrivals[key] = append(arrivals[key], d)
		}
	}
	for key, from := range origins {
		if to := arrivals[key]; len(from) == 1 && len(to) == 1 && c.isMove(from[0], to[0]) {
			to[0].from, from[0].movedAway = from[0], true
		}
	}
}

func (c comparison) isMove(from, to *difference) bool {
	if to.after.State.Kind == fschange.Dir { // a new folder may have got the old one's number
		born := walk.Born(c.path(to.rel), walk.Stamp{Changed: int64(to.after.Stamp.Inode)})
		return born.Before(c.mark.Clock)
	}
	// Only making it anew brings back the case of its folders' names.
	isRespelled := from.before.isKept() && fspath.Same(c.path(from.rel), c.path(to.rel))
	return from.before.State.Matches(to.after.State) && !isRespelled
}

// doubtOlder marks the files that may be older than the command and have no
// other copy, as when it moved them in from elsewhere.
func (c comparison) doubtOlder(differences []*difference) {
	keptFiles, keptContent := map[uint64]bool{}, map[string]bool{}
	for _, f := range c.before.Files {
		if f.isKept() {
			keptFiles[f.Stamp.Identity()], keptContent[f.State.Identity()] = true, true
		}
	}
	for _, d := range differences {
		was, now := d.before.Stamp, d.after.Stamp
		if kind := d.after.State.Kind; d.from != nil || now == (walk.Stamp{}) || kind != fschange.File && kind != fschange.Link {
			continue
		}
		born := walk.Born(c.path(d.rel), now)
		movedIn := !born.IsZero() && born.Before(c.mark.Clock) && !keptFiles[now.Identity()] && now.Identity() != was.Identity()
		// A move from another drive makes a new file, with the old one's date.
		copiedIn := now.ModifiedBefore(c.mark.Clock) && now.Modified != was.Modified && !keptContent[d.after.State.Identity()]
		if movedIn || copiedIn {
			d.doubt = fschange.Older
		}
	}
}

// doubtLate marks what may have changed after a time.
func (c comparison) doubtLate(differences []*difference, ended time.Time) {
	for _, d := range differences {
		if d.doubt == "" && lastTouched(c.path(d.rel)).After(ended) {
			d.doubt = fschange.Late
		}
	}
}

// lastTouched dates a path that has gone by the folder that lost it.
func lastTouched(name string) time.Time {
	info, err := os.Lstat(name)
	if err == nil {
		stamp := walk.StampOf(info)
		return time.Unix(0, max(stamp.Modified, stamp.Changed))
	}
	if filepath.Dir(name) == name {
		return time.Now()
	}
	return lastTouched(filepath.Dir(name))
}
