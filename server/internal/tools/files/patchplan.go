package files

import (
	"context"
	"os"
	"path/filepath"

	"deskhand/server/control"
	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/textfile"
	"deskhand/server/internal/tool"
)

// plan turns the patched tree into changes: renames, then deletions, then
// writes, so that a file and a folder can take each other's place.
func (t *patchedTree) plan(ctx context.Context, options editOptions) (*tool.Plan, error) {
	r := &revision{editOptions: options}
	var data filesData
	for _, step := range []func(*patchedFile, context.Context, *revision) (string, error){
		(*patchedFile).planRename, (*patchedFile).planDelete, (*patchedFile).planWrite,
	} {
		for _, file := range t.files {
			change, err := step(file, ctx, r)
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
		return nil, control.Errorf(control.InvalidArgument, "the patch changes nothing").
			WithHint("Mark removed lines with - and added ones with +. To change only line endings, use write_file with line_ending.")
	}
	what := nameFiles(data.Files)
	if len(data.Files) > 1 {
		what += " under " + t.root
	}
	return r.plan("Patch "+what, &tool.Result{Summary: "Patched " + what, Data: data}), nil
}

// planRename moves a file if the way is free, which keeps its owner and links.
// Otherwise the later steps delete it and write it anew.
func (f *patchedFile) planRename(ctx context.Context, r *revision) (string, error) {
	origin := f.origin
	if !f.exists || origin == nil || origin.exists || origin.departed || origin.state.Kind != fschange.File || !isFree(f.path) {
		return "", nil
	}
	origin.departed, f.arrived, f.state, f.original = true, true, origin.state, origin.original
	return "renamed", r.set.Move(ctx, origin.path, f.path, false)
}

// isFree reports whether path is absent and no file stands where it needs a folder.
func isFree(path string) bool {
	for above := path; ; above = filepath.Dir(above) {
		if state, err := fschange.Stat(above); err != nil || state.Kind != fschange.Absent || above == filepath.Dir(above) {
			return above != path && state.Kind == fschange.Dir
		}
	}
}

func (f *patchedFile) planDelete(_ context.Context, r *revision) (string, error) {
	if f.exists || f.departed || f.state.Kind != fschange.File {
		return "", nil
	}
	doc, _ := textfile.Parse(f.original, "")
	r.diff.WriteString(textfile.Diff(f.path, noFile, textOf(doc), ""))
	return "deleted", r.set.Add(fschange.Change{Path: f.path, Before: f.state})
}

func (f *patchedFile) planWrite(_ context.Context, r *revision) (string, error) {
	if !f.exists || !f.changed() {
		return "", nil
	}
	if f.state.Kind == fschange.Dir {
		if err := removeEmptied(&r.set, f.path); err != nil {
			return "", err
		}
		f.state = fschange.State{}
	}
	switch {
	case f.state.Kind == fschange.Absent:
		return "created", r.write(f.draft, noFile)
	case f.arrived:
		return "", r.write(f.draft, f.origin.path)
	}
	return "modified", r.write(f.draft, f.path)
}

// removeEmptied removes a folder whose files the patch has all taken away.
func removeEmptied(set *fschange.Set, path string) error {
	state, err := set.Stat(path)
	if err != nil || state.Kind == fschange.Absent {
		return err
	}
	if state.Kind != fschange.Dir {
		return control.Errorf(control.AlreadyExists, "the patch puts a file in place of a folder that still holds %s", path)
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
