package autorun

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"deskhand/server/internal/host/fs/atomicfile"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/run/sandbox/survey"
)

// Guard compares the files that run by themselves with how they last were. One goroutine at a time may use it.
type Guard struct {
	index     *survey.Index
	heldDir   string
	approvals Approvals
	history   *history

	// areas are the folders that commands could write to, and allowed the places in them that the user has opened.
	areas, allowed []string
	files          map[string]*file
	gitFolders     map[string]gitFolder
}

// file is one that runs by itself.
type file struct {
	// accepted is the version that counts as the user's, and earlier holds the hashes of all that did.
	accepted version
	earlier  map[string]bool
	// isOpen says that a command may still have it open for writing.
	isOpen bool
	// isDue says that a command has changed it, and that the next check judges it.
	isDue bool
}

// NewGuard keeps what it takes out in heldDir, and what it knows of commits in historyFile.
func NewGuard(index *survey.Index, heldDir, historyFile string, approvals Approvals) *Guard {
	return &Guard{
		index: index, heldDir: heldDir, approvals: approvals, history: loadHistory(historyFile),
		files: map[string]*file{}, gitFolders: map[string]gitFolder{},
	}
}

// Cover begins to guard more folders, before a command may write there. What is in them now is the user's.
func (g *Guard) Cover(ctx context.Context, areas []string) {
	added := slices.DeleteFunc(slices.Clone(areas), func(area string) bool { return withinAny(g.areas, area) })
	if len(added) == 0 {
		return
	}
	old := g.areas
	g.areas = slices.Concat(old, added)
	isNew := func(path string) bool { return !withinAny(old, path) }
	g.lookAtGit(ctx, g.findings(), isNew)
	for _, found := range g.findings() {
		if found.Kinds.Has(survey.AutoRun) && isNew(found.Path) {
			now, _ := readVersion(found.Path) // one that cannot be read counts as missing
			g.fileAt(found.Path).accept(now)
		}
	}
}

// Allow sets the places that commands may change, since the user has said so.
func (g *Guard) Allow(places []string) { g.allowed = places }

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return fspath.Within(dir, path) })
}

// findings puts git's configs first, so that no git runs on one that is about to be taken out.
func (g *Guard) findings() []survey.Finding {
	found := slices.DeleteFunc(g.index.Known(), func(f survey.Finding) bool {
		return !f.Kinds.Has(survey.AutoRun|survey.GitFolder) || !withinAny(g.areas, f.Path)
	})
	slices.SortFunc(found, func(a, b survey.Finding) int {
		const first = survey.GitConfig | survey.GitPointer
		return cmp.Or(cmp.Compare(b.Kinds&first, a.Kinds&first), cmp.Compare(a.Path, b.Path))
	})
	return slices.CompactFunc(found, func(a, b survey.Finding) bool { return a.Path == b.Path })
}

func (g *Guard) fileAt(path string) *file {
	if g.files[path] == nil {
		g.files[path] = &file{earlier: map[string]bool{}}
	}
	return g.files[path]
}

func (f *file) accept(now version) {
	f.accepted = now
	f.earlier[now.hash] = true
}

// Moment is how things stand at a check.
type Moment struct {
	// WritingSince gives the start of the commands' first write between the last
	// check and now. If it is zero, what has been seen to be new is someone else's.
	WritingSince func() time.Time
	// IsEnd says that a command has ended. Otherwise a change is given until the next check to be completed.
	IsEnd    bool
	Commands []string
}

func (m Moment) hasWritten() bool { return !m.WritingSince().IsZero() }

// mayHaveChanged is false of a file that was last changed, and whose folders were last moved, before the
// first write. A watcher's rebuild then does not get the blame for the save that has set it off.
func (m Moment) mayHaveChanged(found survey.Finding) bool {
	var stamps []walk.Stamp
	for path := found.Path; len(path) > len(found.Root); path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		if err != nil {
			return true
		}
		stamps = append(stamps, walk.StampOf(info))
	}
	since := m.WritingSince()
	return !since.IsZero() && slices.ContainsFunc(stamps, func(stamp walk.Stamp) bool {
		return stamp.Changed >= since.UnixNano() || stamp.RacyAt(since)
	})
}

// Check takes out what commands have put in, and returns the paths.
func (g *Guard) Check(ctx context.Context, at Moment) (taken []string, _ error) {
	findings := g.findings()
	g.lookAtGit(ctx, findings, func(string) bool { return !at.hasWritten() })
	findings = g.findings() // a submodule may have come to light
	batch := &batch{dir: filepath.Join(g.heldDir, rand.Text()), held: Held{Commands: at.Commands}}
	var problems []error
	present := map[string]bool{}
	for _, found := range findings {
		if found.Kinds.Has(survey.AutoRun) {
			present[found.Path] = true
			problems = append(problems, g.checkFile(ctx, found, at, batch))
		}
	}
	for path, f := range g.files {
		if !present[path] && !at.hasWritten() {
			f.accepted = version{}
		}
	}
	for _, held := range batch.held.Files {
		taken = append(taken, held.Path)
	}
	return taken, errors.Join(append(problems, batch.close())...)
}

func (g *Guard) checkFile(ctx context.Context, found survey.Finding, at Moment, into *batch) error {
	f := g.fileAt(found.Path)
	wasOpen, wasDue := f.isOpen, f.isDue
	f.isDue = false
	f.isOpen = (wasOpen || at.hasWritten()) && fschange.InUse(found.Path)
	if f.accepted.isCurrent(found.Path) {
		return nil
	}
	now, err := readVersion(found.Path)
	if err != nil { // it keeps changing, so it cannot be judged
		now = version{hash: "unread"}
	}
	isSuspect := wasOpen || wasDue || at.mayHaveChanged(found) // only now, or a write just before the reading would pass
	if f.accepted.hash == "" {                                 // an old file can come to count unchanged, as when its folder is made a repository
		isSuspect = isSuspect || at.hasWritten()
	}
	isKnown := now.hash == "" || f.earlier[now.hash] || g.approvals.has(found.Path, now.hash)
	if isKnown || !isSuspect && err == nil || withinAny(g.allowed, found.Path) {
		f.accept(now)
		return nil
	}
	f.isDue = isSuspect && !wasDue && !at.IsEnd
	if !isSuspect || f.isDue {
		return nil
	}
	back := g.harmlessPart(ctx, found, f.accepted, now)
	if back.hash == now.hash {
		f.accept(now)
		return nil
	}
	// Another sandbox in this folder must not take it for a command's.
	if err := g.approvals.Add(found.Path, back.hash); err != nil {
		return err
	}
	back.isRacy = true
	f.accept(back)
	f.isOpen = false
	return into.take(found.Path, back)
}

// harmlessPart gives what may stay of a file that a command has changed.
func (g *Guard) harmlessPart(ctx context.Context, found survey.Finding, before, now version) version {
	switch {
	case now.content == nil && now.stamp.Size != 0 || now.hash == "unread":
		return before
	case found.Kinds.Has(survey.GitConfig):
		folder := g.gitFolders[filepath.Dir(found.Path)]
		return harmlessConfig(ctx, before, now, folder.isNew || before.hash == "")
	case found.Kinds.Has(survey.GitPointer):
		if g.pointsToWatched(found.Path, now) {
			return now
		}
	case g.history.holds(ctx, found.Path, now):
		return now
	}
	return before
}

// pointsToWatched reports whether a .git or commondir file names a git folder whose config is guarded.
func (g *Guard) pointsToWatched(path string, pointer version) bool {
	target := strings.TrimSpace(strings.TrimPrefix(string(pointer.content), "gitdir: "))
	if !filepath.IsAbs(target) {
		target = filepath.Dir(path) + "/" + target
	}
	resolved, err := filepath.EvalSymlinks(target)
	_, isWatched := g.gitFolders[resolved]
	// A link on the way could later be led elsewhere.
	return err == nil && isWatched && resolved == filepath.Clean(target) && !pointer.isLink()
}

// batch is what one check takes out.
type batch struct {
	dir  string
	held Held
}

func (b *batch) take(path string, back version) error {
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return err
	}
	name := strconv.Itoa(len(b.held.Files))
	mode, err := back.replace(path, filepath.Join(b.dir, name))
	if mode != 0 {
		b.held.Files = append(b.held.Files, HeldFile{Path: path, Mode: mode, Content: name})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("take out %s: %w", path, err)
	}
	return nil
}

func (b *batch) close() error {
	if len(b.held.Files) == 0 {
		return os.RemoveAll(b.dir)
	}
	text, err := json.Marshal(b.held)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(b.dir, listName), text)
}
