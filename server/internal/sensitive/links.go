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

	"deskhand/server/internal/host/fspath"
	"deskhand/server/internal/host/walk"
	"deskhand/server/internal/policy"
)

// alias gives a place another name, by a link or by a setting of git's.
type alias struct{ name, target string }

// findings are the sensitive names in one folder that lead elsewhere.
type findings struct {
	aliases []alias
	// twins are sensitive files that have other hard links.
	twins []twin
	// settings are the files whose change outdates the findings at once.
	settings map[string]walk.Stamp
	expires  time.Time
	took     time.Duration
}

type twin struct {
	name string
	info fs.FileInfo
}

const (
	// A scan is good for so many times as long as it took, which bounds its share of the time.
	freshFor = 200
	// A slower scan is repeated in the background.
	quickScan  = 50 * time.Millisecond
	maxScanned = 300_000
)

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

func (l *Links) of(key string, scan func(*scanner)) *findings {
	entry, _ := l.folders.LoadOrStore(key, new(scanned))
	folder, _ := entry.(*scanned)
	known := folder.latest.Load()
	isCurrent := known != nil && known.settingsStand()
	switch {
	case isCurrent && time.Now().Before(known.expires):
	case isCurrent && known.took > quickScan:
		if folder.scanning.TryLock() {
			go folder.rescan(known, scan)
		}
	default:
		folder.scanning.Lock()
		folder.rescan(known, scan)
	}
	return folder.latest.Load()
}

// rescan unlocks scanning.
func (s *scanned) rescan(outdated *findings, scan func(*scanner)) {
	defer s.scanning.Unlock()
	if s.latest.Load() != outdated {
		return
	}
	began := time.Now()
	found := &scanner{findings: findings{settings: map[string]walk.Stamp{}}}
	scan(found)
	found.took = time.Since(began)
	found.expires = time.Now().Add(freshFor * found.took)
	s.latest.Store(&found.findings)
}

func stampOf(path string) walk.Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return walk.Stamp{}
	}
	return walk.StampOf(info)
}

func (f *findings) settingsStand() bool {
	for path, stamp := range f.settings {
		if stampOf(path) != stamp {
			return false
		}
	}
	return true
}

type scanner struct {
	mu sync.Mutex
	findings
	entries atomic.Int64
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
	for _, folder := range []string{"", ".config", ".local/share", "Documents/PowerShell", "Documents/WindowsPowerShell"} {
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
	enter := func(folder walk.Listing) bool { return !folder.Ignored || isSensitive(nameOf(folder.Rel)) }
	options := walk.Options{MarkIgnored: true, MaxDepth: depth, Enter: enter}
	_, _ = walk.Tree(context.Background(), root, options, func(entry *walk.Entry) error { // what cannot be read has no findings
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
	if !isSensitive(name) || fspath.LinkCount(name) < 2 {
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
