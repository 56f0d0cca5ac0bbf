// Package sensitive finds on disk what a path's name does not tell: that it
// holds secrets, or that other programs run or obey it.
package sensitive

import (
	"io/fs"
	"sync"
	"sync/atomic"
	"time"
)

// alias gives a place another name, by a link or by a setting of git's.
type alias struct{ name, target string }

// findings are the sensitive names in one folder that lead elsewhere.
type findings struct {
	aliases []alias
	// hardLinked are sensitive files that have other hard links.
	hardLinked []linkedFile
	// settings are the files whose change outdates the findings at once.
	settings stamps
	// sources are the folders and files that the findings were read from.
	sources stamps
	expires time.Time
}

type linkedFile struct {
	name string
	info fs.FileInfo
}

const (
	// maxScanned is how many entries one scan looks at.
	maxScanned = 300_000
	// homeKey stands for the user's home in Links.folders.
	homeKey = ""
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

// folderCache holds the latest findings of one folder.
type folderCache struct {
	scanning sync.Mutex
	latest   atomic.Pointer[findings]
}

// NewLinks takes the user's resolved home folder, or "".
func NewLinks(userHome string) *Links { return &Links{home: userHome} }

// Recheck drops the findings that may no longer be true.
func (l *Links) Recheck() {
	for key, entry := range l.folders.Range {
		folder, _ := entry.(*folderCache)
		if key == homeKey || !folder.isCurrent() {
			l.folders.Delete(key)
		}
	}
}

// isCurrent reports whether nothing that the findings were read from has changed. It is
// false during a scan, which may have passed a place before it changed.
func (s *folderCache) isCurrent() bool {
	if !s.scanning.TryLock() {
		return false
	}
	defer s.scanning.Unlock()
	known := s.latest.Load()
	return known.isFresh() && known.sources.unchanged()
}

func (f *findings) isFresh() bool {
	return f != nil && time.Now().Before(f.expires) && f.settings.unchanged()
}

// findingsOf returns a folder's findings, and scans it first if they are outdated.
func (l *Links) findingsOf(key string, scan func(*scanner)) *findings {
	entry, _ := l.folders.LoadOrStore(key, new(folderCache))
	folder, _ := entry.(*folderCache)
	known := folder.latest.Load()
	if !known.isFresh() {
		folder.rescan(known, scan)
	}
	return folder.latest.Load()
}

func (s *folderCache) rescan(outdated *findings, scan func(*scanner)) {
	s.scanning.Lock()
	defer s.scanning.Unlock()
	if s.latest.Load() != outdated {
		return // another caller has scanned meanwhile
	}
	began := time.Now()
	found := &scanner{findings: findings{settings: stamps{}, sources: stamps{}}}
	scan(found)
	took := time.Since(began)
	found.expires = time.Now().Add(lifetime(took))
	s.latest.Store(&found.findings)
}
