package checkpoint

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/state/journal"
)

// toolFolder is a kind of folder that a tool fills, and can fill again.
type toolFolder struct {
	name  string   // "" is any
	marks []string // the tool leaves one of these in it
	// isCache says that its changes are not worth a word.
	isCache bool
}

var toolFolders = []toolFolder{
	{
		name:  "node_modules",
		marks: []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bin", ".vite"},
	},
	{marks: []string{"pyvenv.cfg", "conda-meta"}},
	{marks: []string{".rustc_info.json", "CMakeCache.txt", ".ninja_log", "meson-info", "maven-status"}},
	{name: "obj", marks: []string{"project.assets.json"}},
	{name: ".next", marks: []string{"build-manifest.json"}},
	{name: ".nuxt", marks: []string{"nuxt.d.ts"}},
	{name: ".svelte-kit", marks: []string{"ambient.d.ts"}},
	{name: ".dart_tool", marks: []string{"package_config.json"}},
	{name: ".gradle", marks: []string{"buildOutputCleanup"}, isCache: true},
	{marks: []string{"CACHEDIR.TAG"}, isCache: true},
}

// markOf finds what shows a folder to be a tool's: a path in it, with slashes.
func markOf(dir string, folder walk.Listing) (kind toolFolder, mark string) {
	name := path.Base(folder.Rel)
	for _, kind := range toolFolders {
		if kind.name != "" && kind.name != name {
			continue
		}
		i := slices.IndexFunc(folder.Entries, func(e fs.DirEntry) bool { return slices.Contains(kind.marks, e.Name()) })
		if i >= 0 {
			return kind, folder.Entries[i].Name()
		}
	}
	switch name {
	case "__pycache__":
		isOther := func(e fs.DirEntry) bool { return !strings.Contains(e.Name(), ".pyc") }
		if !slices.ContainsFunc(folder.Entries, isOther) {
			return toolFolder{name: name, isCache: true}, folder.Entries[0].Name()
		}
	case "node_modules": // Bun, and a workspace's packages, leave nothing but the packages
		for _, entry := range folder.Entries {
			if _, err := os.Stat(filepath.Join(dir, entry.Name(), "package.json")); err == nil {
				return toolFolder{name: name}, entry.Name() + "/package.json"
			}
		}
	}
	return toolFolder{}, ""
}

// Rebuildable lists the paths of a workspace's rebuildable folders, as it is now. It reads no file.
func (k *Keeper) Rebuildable(ctx context.Context, root string) (folders []string, _ error) {
	found, err := k.peek(ctx, root, func(*workspace) {})
	if err != nil {
		return nil, err
	}
	for rel := range found.layout.Rebuildable {
		folders = append(folders, found.path(rel))
	}
	return folders, nil
}

// rebuildables tells, during one walk, which folders need no copy.
type rebuildables struct {
	survey  *survey
	journal *journal.Journal

	mu       sync.Mutex
	tracked  map[string]trackedFiles // by the top of their repository
	parents  map[string]bool         // the folders with watched entries in the base
	arrivals map[string][]fschange.Change
}

// trackedFiles are a repository's tracked files that its ignore rules match.
type trackedFiles struct {
	index walk.Stamp
	names []string
}

// leaveOut reports whether a folder is rebuildable, and if so notes that in the survey.
func (r *rebuildables) leaveOut(ctx context.Context, folder walk.Listing) bool {
	if !folder.Ignored {
		return false
	}
	s := r.survey
	dir := s.path(folder.Rel)
	kind, mark := markOf(dir, folder)
	if mark == "" || !r.trustsMark(ctx, folder.Rel, kind, mark) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.layout.Skipped[folder.Rel], s.layout.Rebuildable[folder.Rel] = true, 0
	if !kind.isCache {
		s.layout.Rebuildable[folder.Rel] = s.folders[folder.Rel].Modified
	}
	return true
}

func (r *rebuildables) trustsMark(ctx context.Context, rel string, kind toolFolder, mark string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir := r.survey.path(rel)
	_, wasRebuildable := r.survey.base.Rebuildable[rel]
	if !wasRebuildable && (r.heldFiles(rel) || r.markedByAgent(ctx, dir, kind, mark)) {
		return false
	}
	return !r.mayHoldTracked(ctx, dir)
}

// heldFiles reports whether the folder had files of its own at the last checkpoint, before its mark counted.
func (r *rebuildables) heldFiles(rel string) bool {
	if r.parents == nil {
		r.parents = map[string]bool{}
		for known := range r.survey.base.Files {
			r.parents[path.Dir(known)] = true
		}
	}
	return r.parents[rel]
}

// markedByAgent reports whether the journal shows the mark being added to the
// folder, or the folder being given its name.
func (r *rebuildables) markedByAgent(ctx context.Context, dir string, kind toolFolder, mark string) bool {
	word := kind.name
	if word == "" {
		word = mark
	}
	arrivals, known := r.arrivals[word]
	if !known {
		var err error
		if arrivals, err = r.journal.Arrivals(ctx, word); err != nil {
			return true
		}
		r.arrivals[word] = arrivals
	}
	markPath := filepath.Join(dir, filepath.FromSlash(mark))
	return slices.ContainsFunc(arrivals, func(change fschange.Change) bool {
		return fspath.Same(change.Path, markPath) || change.From != "" && fspath.Within(change.Path, markPath)
	})
}

// mayHoldTracked is true as well if git cannot say.
func (r *rebuildables) mayHoldTracked(ctx context.Context, dir string) bool {
	top, gitDir := walk.RepositoryOf(dir)
	if top == "" {
		return false
	}
	indexPath := filepath.Join(gitDir, "index")
	info, err := os.Lstat(indexPath)
	if err != nil {
		return false // nothing has been added yet
	}
	index := walk.StampOf(info)
	if r.tracked[top].index != index {
		names, err := trackedThoughIgnored(ctx, top)
		if err != nil {
			return true
		}
		r.tracked[top] = trackedFiles{index, names}
	}
	r.survey.indexes[indexPath] = index
	return slices.ContainsFunc(r.tracked[top].names, func(name string) bool { return fspath.Within(dir, name) })
}

func trackedThoughIgnored(ctx context.Context, top string) (paths []string, _ error) {
	repo, err := git.Open(ctx, top)
	if err != nil {
		return nil, err
	}
	listed, err := repo.Read(ctx, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	for name := range bytes.FieldsFuncSeq(listed, func(r rune) bool { return r == 0 }) {
		paths = append(paths, repo.Path(string(name)))
	}
	return paths, err
}
