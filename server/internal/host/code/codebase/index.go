// Package codebase looks at the source files of a folder as a whole: which
// mention a name, what they define, and which import which.
package codebase

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"deskhand/server/fault"
	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/host/text/textfile"
)

// defaultBudget is room for the words of about 25,000 files, or the outlines of 3,000.
const defaultBudget = 48 << 20

// Index remembers what was learnt of files, for as long as they stay the same.
// It is shared by all clients, and so is asked only about files that the
// caller may read.
type Index struct {
	budget int

	mu      sync.RWMutex
	entries map[string]*entry
	size    int
}

// NewIndex makes an empty index.
func NewIndex() *Index { return &Index{budget: defaultBudget, entries: map[string]*entry{}} }

// entry describes one content of a file.
type entry struct {
	holdsKey bool
	stamp    walk.Stamp
	// racy says that the content may change without the stamp changing.
	racy    bool
	sum     uint64
	lines   int
	words   wordFilter
	outline atomic.Pointer[outline.File]
	size    int // as last counted; the index's lock guards it
}

var sumSeed = maphash.MakeSeed()

func (x *Index) lookup(path string) *entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.entries[path]
}

// store keeps an entry, and makes room by evicting others at random. A scan goes
// through all files in turn, and would never hit the cache if the oldest went first.
func (x *Index) store(path string, e *entry) {
	size := 200 + len(path) + 8*len(e.words)
	if parsed := e.outline.Load(); parsed != nil {
		size += parsed.Size()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if old := x.entries[path]; old != nil {
		x.size -= old.size
	}
	x.entries[path] = e
	e.size = size
	x.size += size
	if x.size <= x.budget {
		return
	}
	for path, victim := range x.entries {
		delete(x.entries, path)
		x.size -= victim.size
		if x.size <= x.budget {
			return
		}
	}
}

// Source is a source file as it is now.
type Source struct {
	Path     string
	Language *outline.Language
	State    fschange.State
	*textfile.Document
	Lines outline.Lines

	index *Index
	sum   uint64
}

// Read reads a resolved file that is in one of the languages.
func (x *Index) Read(path string) (*Source, error) {
	raw, state, err := fschange.Read(path, outline.MaxBytes)
	language := outline.LanguageOf(path)
	switch {
	case err != nil:
		return nil, err
	case state.Kind == fschange.Absent:
		return nil, fault.Errorf(fault.NotFound, "%s does not exist", path)
	case state.Kind != fschange.File:
		return nil, fault.Errorf(fault.InvalidArgument, "%s is %s, not a source file", path, state.Kind.Noun())
	case language == nil:
		return nil, fault.Errorf(fault.InvalidArgument, "%s is in none of the languages that are parsed: %s",
			path, outline.Supported).
			WithHint("Use read_file or search_files.")
	}
	document, err := textfile.Parse(raw, "")
	if err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "%s is a binary file, not source code", path)
	}
	return &Source{
		Path:     path,
		Language: language,
		State:    state,
		Document: document,
		Lines:    outline.LinesOf(document.Text),
		index:    x,
		sum:      maphash.Bytes(sumSeed, raw),
	}, nil
}

// Outline parses the source, unless that has been done for the same content.
func (s *Source) Outline() (*outline.File, error) {
	cached := s.index.lookup(s.Path)
	if cached == nil || cached.sum != s.sum {
		cached = &entry{racy: true, sum: s.sum} // the next scan completes it
	} else if parsed := cached.outline.Load(); parsed != nil {
		return parsed, nil
	}
	parsed, err := s.Language.Parse(s.Text)
	if err == nil {
		cached.outline.Store(parsed)
		s.index.store(s.Path, cached)
	}
	return parsed, err
}

// Line is the text of a line, from 1.
func (s *Source) Line(number int) string { return s.Lines.Text(number, s.Text) }
