package netchange

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/state/undo"
)

// history is one file, followed through its moves.
type history struct {
	origin, path string
	// spans are its runs of changes. Between two of them someone else changed it.
	// A file that has only moved with its folder has none.
	spans   []span
	unsure  bool
	planned fschange.Content
}

type span struct{ before, after fschange.State }

// tracker follows files through changes.
type tracker struct {
	live      map[string]*history // by the fspath.Key of where each is now
	displaced []*history
}

func (t *tracker) add(change fschange.Change, unsure bool) {
	isFolder := change.Before.Kind == fschange.Dir || change.After.Kind == fschange.Dir
	switch {
	case isFolder && change.From != "":
		t.moveFolder(change, unsure)
	case isFolder && !change.Trash: // its files tell
		if key := fspath.Key(change.Path); change.Removes() && t.live[key].isFolder() {
			delete(t.live, key)
		}
	case change.From != "":
		h := t.historyAt(change.From, unsure)
		h.extend(change.After, change.After)
		t.move(h, change.Path)
	default:
		h := t.historyAt(change.Path, unsure)
		h.extend(change.Before, change.After)
		h.path, h.planned = change.Path, change.Content
	}
}

func (t *tracker) historyAt(path string, unsure bool) *history {
	key := fspath.Key(path)
	if t.live[key] == nil {
		t.live[key] = &history{origin: path, path: path}
	}
	t.live[key].unsure = t.live[key].unsure || unsure
	return t.live[key]
}

// isFolder reports whether it stands for a folder whose files are not known.
func (h *history) isFolder() bool {
	return h != nil && len(h.spans) > 0 && h.spans[len(h.spans)-1].after.Kind == fschange.Dir
}

func (h *history) extend(before, after fschange.State) {
	if after.Mode == 0 {
		after.Mode = before.Mode
	}
	if last := len(h.spans) - 1; last >= 0 && h.spans[last].after.Matches(before) {
		h.spans[last].after = after
		return
	}
	h.spans = append(h.spans, span{before, after})
}

func (t *tracker) move(h *history, to string) {
	delete(t.live, fspath.Key(h.path))
	if occupant := t.live[fspath.Key(to)]; occupant != nil {
		t.displaced = append(t.displaced, occupant)
	}
	h.path = to
	t.live[fspath.Key(to)] = h
}

func (t *tracker) moveFolder(change fschange.Change, unsure bool) {
	if len(change.Carried) == 0 { // its files are not known, so it stands for them
		t.historyAt(change.From, unsure).extend(change.After, change.After)
	}
	for _, name := range change.Carried {
		if path := filepath.Join(change.From, name); !t.isInWholeFolder(path) {
			t.historyAt(path, unsure)
		}
	}
	var carried []*history
	for _, h := range t.live {
		if fspath.Within(change.From, h.path) {
			carried = append(carried, h)
		}
	}
	for _, h := range carried {
		t.move(h, change.Path+h.path[len(change.From):])
	}
}

// isInWholeFolder reports whether a folder above a path stands for its files.
func (t *tracker) isInWholeFolder(path string) bool {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if t.live[fspath.Key(dir)].isFolder() {
			return true
		}
	}
	return false
}

// unread stands for a file that has only moved with its folder.
var unread = fschange.State{Kind: fschange.File}

// net gives a history's two ends.
func (h *history) net(ctx context.Context, images *undo.Store) File {
	file := File{Path: h.path, From: h.origin, Before: unread, After: unread, Unsure: h.unsure, planned: h.planned}
	if len(h.spans) == 0 {
		return file
	}
	file.Before, file.After = h.spans[0].before, h.spans[len(h.spans)-1].after
	if len(h.spans) == 1 {
		return file
	}
	if content, ok := h.withoutOwnChanges(ctx, images); ok {
		file.before = append([]byte{}, content...)
		file.Before.Size, file.Before.SHA256 = int64(len(content)), fschange.Hash(content)
	} else { // what someone else changed in between cannot be told apart
		file.Unsure = true
	}
	return file
}

// withoutOwnChanges gives the last content with only the spans taken back, and so with what others did.
func (h *history) withoutOwnChanges(ctx context.Context, images *undo.Store) (content []byte, ok bool) {
	for i, s := range slices.Backward(h.spans) {
		isMergeable := func(state fschange.State) bool {
			return state.Kind == fschange.File && state.Size <= undo.MaxMerged
		}
		if !isMergeable(s.before) || !isMergeable(s.after) {
			return nil, false
		}
		after, hasAfter := images.Find(ctx, s.after, content)
		before, hasBefore := images.Find(ctx, s.before, after)
		if i == len(h.spans)-1 {
			content = after
		}
		if !hasAfter || !hasBefore {
			return nil, false
		}
		if content, ok = textfile.Merge(after, content, before); !ok {
			return nil, false
		}
	}
	return content, true
}

// files gives a history that has moved as a move, and joins the others by their paths.
func (t *tracker) files(ctx context.Context, images *undo.Store) (files []File) {
	byPath := map[string]*File{}
	at := func(path string, unsure bool) *File {
		if byPath[path] == nil {
			byPath[path] = &File{Path: path}
		}
		byPath[path].Unsure = byPath[path].Unsure || unsure
		return byPath[path]
	}
	histories := slices.AppendSeq(t.displaced, maps.Values(t.live))
	usersOf := map[string]int{}
	for _, h := range histories {
		usersOf[h.origin]++
		usersOf[h.path]++
	}
	for _, h := range histories {
		file := h.net(ctx, images)
		// Where a move reuses a name, the two paths tell more, if its content is known.
		reusesName := usersOf[h.origin] > 1 || usersOf[h.path] > 1
		was, is := file.Before.Kind != fschange.Absent, file.After.Kind != fschange.Absent
		isGitFolder := file.After.Kind == fschange.Dir && filepath.Base(h.path) == ".git"
		switch {
		case isGitFolder || gitdir.IsInside(h.path) || gitdir.IsInside(h.origin): // it has moved with its repository
			continue
		case was && is && h.origin != h.path && (!reusesName || !file.isKept(ctx, images)):
			files = append(files, file)
			continue
		case h.origin == h.path && len(h.spans) == 0: // it has come back with its folder
			continue
		}
		if was {
			old := at(h.origin, h.unsure)
			old.Before, old.before = file.Before, file.before
		}
		if is {
			now := at(h.path, h.unsure)
			now.After, now.planned = file.After, file.planned
		}
	}
	for _, file := range byPath {
		if !isSame(file.Before, file.After) {
			files = append(files, *file)
		}
	}
	slices.SortFunc(files, func(a, b File) int {
		return cmp.Or(walk.Compare(a.Path, b.Path), strings.Compare(a.From, b.From))
	})
	return files
}

// isKept reports whether the store has both sides. A move alone stores nothing.
func (f File) isKept(ctx context.Context, images *undo.Store) bool {
	return !slices.ContainsFunc([]fschange.State{f.Before, f.After}, func(state fschange.State) bool {
		return state.Kind != fschange.Link && !images.Has(ctx, state.SHA256)
	})
}

func isSame(before, after fschange.State) bool {
	return before.Matches(after) && (before.Kind != fschange.File || modeOf(before) == modeOf(after))
}
