// Package sensitive finds on disk what a path's name does not tell: that it
// holds secrets, or that other programs run or obey it.
package sensitive

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
)

// alias gives a place another name, by a link or by a setting of git's.
type alias struct{ name, target string }

// findings are the sensitive names in one folder that lead elsewhere.
type findings struct {
	aliases []alias
	// twins are sensitive files that have other hard links.
	twins []twin
	// settings are the files whose change outdates the findings at once.
	settings stamps
	// sources are the folders and files that the findings were read from.
	sources stamps
	expires time.Time
}

type twin struct {
	name string
	info fs.FileInfo
}

const (
	maxScanned = 300_000
	homeKey    = ""
)

// lifetime is how long a scan's findings are trusted: a second at most, unless
// scanning that often would take over a tenth of the time.
func lifetime(took time.Duration) time.Duration {
	return max(min(200*took, time.Second), 10*took)
}

// Links knows the findings of workspaces and of the user's home. It is safe for concurrent use.
type Links struct {
	home    string
	folders sync.Map // *scanned, by path
}

type scanned struct {
	scanning sync.Mutex
	latest   atomic.Pointer[findings]
}

// NewLinks takes the user's resolved home folder, or "".
func NewLinks(userHome string) *Links { return &Links{home: userHome} }

// Recheck drops the findings that may no longer be true.
func (l *Links) Recheck() {
	for key, entry := range l.folders.Range {
		folder, _ := entry.(*scanned)
		if key == homeKey || !folder.stands() {
			l.folders.Delete(key)
		}
	}
}

// stands is false during a scan, which may have passed a place before it changed.
func (s *scanned) stands() bool {
	if !s.scanning.TryLock() {
		return false
	}
	defer s.scanning.Unlock()
	known := s.latest.Load()
	return known.isFresh() && known.sources.stand()
}

func (f *findings) isFresh() bool {
	return f != nil && time.Now().Before(f.expires) && f.settings.stand()
}

func (l *Links) of(key string, scan func(*scanner)) *findings {
	entry, _ := l.folders.LoadOrStore(key, new(scanned))
	folder, _ := entry.(*scanned)
	known := folder.latest.Load()
	if !known.isFresh() {
		folder.rescan(known, scan)
	}
	return folder.latest.Load()
}

func (s *scanned) rescan(outdated *findings, scan func(*scanner)) {
	s.scanning.Lock()
	defer s.scanning.Unlock()
	if s.latest.Load() != outdated {
		return
	}
	began := time.Now()
	found := &scanner{findings: findings{settings: stamps{}, sources: stamps{}}}
	scan(found)
	found.expires = time.Now().Add(lifetime(time.Since(began)))
	s.latest.Store(&found.findings)
}

type scanner struct {
	mu sync.Mutex
	findings
	entries atomic.Int64
}

// addSource notes a place that has just been read.
func (s *scanner) addSource(path string) {
	stamp := stampOf(path)
	if stamp.RacyAt(time.Now()) {
		stamp = neverStands
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sources[path] = stamp
}

func isSensitive(path string) bool { return policy.IsSecret(path) || policy.RunsByItself(path) }

// scanWorkspace does not enter what git ignores, unless that is sensitive itself.
func (s *scanner) scanWorkspace(root string) {
	if top, gitDir := walk.RepositoryOf(root); top != "" {
		s.settings[filepath.Join(gitDir, "config")] = stampOf(filepath.Join(gitDir, "config"))
		s.addRepository(top)
	}
	s.scanTree(root, root, 0)
}

// scanHome looks at the usual places of dotfiles.
func (s *scanner) scanHome(home string) {
	const depthOfSettings = 3
	s.settings[home] = stampOf(home)
	for _, folder := range []string{
		"", ".config", ".local/share", "Documents/PowerShell", "Documents/WindowsPowerShell",
	} {
		entries, _ := os.ReadDir(filepath.Join(home, folder)) // most are missing
		for _, entry := range entries {
			name := filepath.Join(home, folder, entry.Name())
			s.addEntry(name, entry)
			if !entry.Type().IsRegular() && isSensitive(name) {
				s.scanTree(resolve(name), name, depthOfSettings)
			}
		}
	}
	for _, config := range walk.UserGitConfigs() {
		s.addGitConfig(config, "")
	}
}

// scanTree walks a resolved folder that goes by a name.
func (s *scanner) scanTree(root, name string, depth int) {
	nameOf := func(rel string) string { return filepath.Join(name, filepath.FromSlash(rel)) }
	enter := func(folder walk.Listing) bool {
		if folder.Ignored && !isSensitive(nameOf(folder.Rel)) {
			return false
		}
		s.addSource(filepath.Join(root, filepath.FromSlash(folder.Rel)))
		return true
	}
	s.addSource(root)
	options := walk.Options{MarkIgnored: true, MaxDepth: depth, Enter: enter}
	// what cannot be read has no findings
	_, _ = walk.Tree(context.Background(), root, options, func(entry *walk.Entry) error {
		if s.entries.Add(1) > maxScanned {
			return fs.SkipAll
		}
		if entry.Name() == ".git" {
			s.addRepository(filepath.Dir(entry.Path()))
			return fs.SkipDir
		}
		if !entry.IsDir() {
			s.addEntry(nameOf(entry.Rel), entry)
		}
		return nil
	})
}

func (s *scanner) addEntry(name string, entry fs.DirEntry) {
	if entry.IsDir() {
		return
	}
	// A link to a folder may lead to sensitive names below it, as .config does.
	if !entry.Type().IsRegular() {
		s.addAlias(name, resolve(name))
		return
	}
	if !isSensitive(name) {
		return
	}
	s.addSource(name) // a new hard link changes its stamp
	if fspath.LinkCount(name) < 2 {
		return
	}
	if info, err := os.Stat(name); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.twins = append(s.twins, twin{name, info})
	}
}

func (s *scanner) addAlias(name, target string) {
	mayLead := isSensitive(name) || strings.HasPrefix(filepath.Base(name), ".")
	if target == "" || target == name || !mayLead {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := (alias{name, target}); !slices.Contains(s.aliases, found) {
		s.aliases = append(s.aliases, found)
	}
}

// resolve gives "" for a path on another computer, which Windows would log in to just to look.
func resolve(path string) string {
	resolved, _ := fspath.Resolve(path, fspath.Options{MayReach: func(next string) bool {
		return strings.EqualFold(filepath.VolumeName(next), filepath.VolumeName(path))
	}})
	return resolved
}
