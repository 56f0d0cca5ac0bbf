package files

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/text/textfile"
)

// plan turns the patched tree into changes: renames, then deletions, then
// writes, so that a file and a folder can take each other's place.
func (t *patchedTree) plan(ctx context.Context, options editOptions) (*tool.Plan, error) {
	b := &planBuilder{editOptions: options}
	var data filesData
	for _, step := range []func(*patchedFile, context.Context, *planBuilder) (string, error){
		(*patchedFile).planRename, (*patchedFile).planDelete, (*patchedFile).planWrite,
	} {
		for _, file := range t.files {
			change, err := step(file, ctx, b)
			if err != nil {
				return nil, err
			}
			if change == "" {
				continue
			}
			changed := changedFile{Path: file.path, Change: change}
			if file.exists {
				changed.SHA256 = fschange.Hash(file.content)
			}
			data.Files = append(data.Files, changed)
		}
	}
	if len(data.Files) == 0 {
		return nil, fault.Errorf(fault.InvalidArgument, "the patch changes nothing").
			WithHint("Mark removed lines with - and added ones with +. To change only line endings, use write_file " +
				"with line_ending.")
	}
	if err := t.pruneFolders(&b.set); err != nil {
		return nil, err
	}
	what := nameFiles(data.Files)
	if len(data.Files) > 1 {
		what += " under " + t.root
	}
	return b.plan("Patch "+what, &tool.Result{Summary: "Patched " + what, Data: data}), nil
}

// planRename moves a file if the way is free, which keeps its owner and links.
// Otherwise the later steps delete it and write it anew.
func (f *patchedFile) planRename(ctx context.Context, b *planBuilder) (string, error) {
	origin := f.origin
	if !f.exists || origin == nil || origin.exists || origin.movedAway || origin.state.Kind != fschange.File ||
		!isFree(f.path) {
		return "", nil
	}
	origin.movedAway = true
	f.movedHere = true
	f.state = origin.state
	f.original = origin.original
	return "renamed", b.set.Move(ctx, origin.path, f.path, false)
}

// isFree reports whether path is absent and no file stands where it needs a folder.
func isFree(path string) bool {
	for above := path; ; above = filepath.Dir(above) {
		state, err := fschange.Stat(above)
		if err != nil || state.Kind != fschange.Absent || above == filepath.Dir(above) {
			return above != path && state.Kind == fschange.Dir
		}
	}
}

func (f *patchedFile) isDeleted() bool {
	return !f.exists && !f.movedAway && f.state.Kind == fschange.File
}

func (f *patchedFile) planDelete(_ context.Context, b *planBuilder) (string, error) {
	if !f.isDeleted() {
		return "", nil
	}
	doc, _ := textfile.Parse(f.original, "")
	b.diff.WriteString(textfile.Diff(f.path, noFile, textOf(doc), ""))
	if observed, err := fschange.Observe(f.path); err == nil {
		f.state.Extended = observed.Extended
	}
	return "deleted", b.set.Add(fschange.Change{Path: f.path, Before: f.state})
}

func (f *patchedFile) planWrite(_ context.Context, b *planBuilder) (string, error) {
	if !f.exists || !f.changed() {
		return "", nil
	}
	if f.state.Kind == fschange.Dir {
		if err := removeEmptied(&b.set, f.path); err != nil {
			return "", err
		}
		f.state = fschange.State{}
	}
	switch {
	case f.state.Kind == fschange.Absent:
		return "created", b.write(f.draft, noFile)
	case f.movedHere:
		return "", b.write(f.draft, f.origin.path)
	}
	return "modified", b.write(f.draft, f.path)
}

// pruneFolders removes the folders that deletions and renames have emptied, as git does.
func (t *patchedTree) pruneFolders(set *fschange.Set) error {
	isBelowRoot := func(dir string) bool { return len(dir) > len(t.root) && fspath.Within(t.root, dir) }
	needed := map[string]bool{}
	emptied := map[string]bool{}
	for _, file := range t.files {
		for dir := filepath.Dir(file.path); isBelowRoot(dir); dir = filepath.Dir(dir) {
			needed[dir] = needed[dir] || file.exists
			emptied[dir] = emptied[dir] || file.isDeleted() || file.movedAway
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(emptied))) {
		state, _ := set.Stat(dir)
		entries, err := os.ReadDir(dir)
		stays := func(entry os.DirEntry) bool {
			state, err := set.Stat(filepath.Join(dir, entry.Name()))
			return err != nil || state.Kind != fschange.Absent
		}
		if !emptied[dir] || needed[dir] || state.Kind != fschange.Dir || err != nil ||
			slices.ContainsFunc(entries, stays) {
			continue
		}
		if err := set.Add(fschange.Change{Path: dir, Before: state}); err != nil {
			return err
		}
	}
	return nil
}

// removeEmptied removes a folder whose files the patch has all taken away.
func removeEmptied(set *fschange.Set, path string) error {
	state, err := set.Stat(path)
	if err != nil || state.Kind == fschange.Absent {
		return err
	}
	if state.Kind != fschange.Dir {
		return fault.Errorf(fault.AlreadyExists, "the patch puts a file in place of a folder that still holds %s", path)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil {
			err = removeEmptied(set, filepath.Join(path, entry.Name()))
		}
	}
	if err != nil {
		return err
	}
	return set.Add(fschange.Change{Path: path, Before: state})
}
