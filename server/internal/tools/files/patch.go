package files

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"runtime"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/text/patch"
)

type patchArgs struct {
	Root          string         `json:"root" desc:"The folder that the patch's paths start from."`
	Patch         string         `json:"patch" desc:"A unified diff, or the '*** Begin Patch' form. Line numbers and counts may be wrong, but each hunk's context must match in one place."`
	ExpectedFiles []expectedFile `json:"expected_files,omitempty" desc:"Refuse if one of these no longer has its hash from read_file."`
	editOptions
}

type expectedFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

var applyPatch = tool.New(tool.Spec{
	Name: "apply_patch",
	Risk: control.Write,
	Core: true,
	Description: "Apply a diff that edits, creates, renames or deletes any number of files: all of it or none. Each " +
		"file keeps its encoding and line endings. Use it for changes in several places; for one, replace_exact is " +
		"simpler.",
	Keywords: "unified diff git hunks edit multiple",
	Uses: "apply this diff, patch or changeset that somebody sent; unified hunks from a review or an email; " +
		"edit several files in several places",
}, func(ctx context.Context, call tool.Call, args patchArgs) (*tool.Plan, error) {
	files, err := patch.Parse(args.Patch)
	if err != nil {
		return nil, err
	}
	root, err := call.Path(args.Root, tool.Locate)
	if err != nil {
		return nil, err
	}
	tree := &patchedTree{call: call, root: root, byPath: map[string]*patchedFile{}}
	for _, expected := range args.ExpectedFiles {
		if err := tree.expect(expected); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		if err := tree.apply(file); err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return tree.plan(ctx, args.editOptions)
})

// patchedTree is the files under root as the patch so far leaves them.
type patchedTree struct {
	call   tool.Call
	root   string
	files  []*patchedFile
	byPath map[string]*patchedFile
}

type patchedFile struct {
	*draft
	exists   bool
	verified bool         // by expected_files
	origin   *patchedFile // that it was renamed or copied from

	movedAway, movedHere bool // the plan moves a file from here, or to here
}

func (t *patchedTree) locate(name string) (string, error) {
	path := filepath.FromSlash(name)
	if filepath.IsAbs(path) {
		resolved, err := t.call.Path(path, tool.WriteEntry)
		if err != nil || fspath.Within(t.root, resolved) {
			return resolved, err
		}
	} else if joined := filepath.Join(t.root, path); fspath.Within(t.root, joined) {
		return joined, nil
	}
	return "", fault.Errorf(fault.InvalidArgument, "the patch names %s, which is outside the root %s", name, t.root).
		WithHint("Give paths from the root, or choose a root that holds them all.")
}

func (t *patchedTree) open(name string) (*patchedFile, error) {
	path, err := t.locate(name)
	if err != nil {
		return nil, err
	}
	d, err := openDraft(t.call, path, "")
	if err != nil {
		return nil, err
	}
	key := fspath.Key(d.path)
	if t.byPath[key] == nil {
		file := &patchedFile{draft: d, exists: d.state.Kind == fschange.File}
		t.files = append(t.files, file)
		t.byPath[key] = file
	}
	return t.byPath[key], nil
}

func (t *patchedTree) expect(expected expectedFile) error {
	file, err := t.open(expected.Path)
	if err != nil {
		return err
	}
	file.verified = expected.SHA256 != ""
	return fschange.RequireHash(file.path, file.state, expected.SHA256)
}

func (t *patchedTree) apply(change *patch.File) error {
	if change.OldPath == "" {
		return t.add(change)
	}
	source, err := t.source(change)
	if fault.CodeOf(err) == fault.NotFound && change.StartsFromNothing() {
		return t.add(change)
	}
	if err != nil {
		return err
	}
	content := source.content
	if change.Copy {
		content = source.original // git's copies are of the file before the patch
	}
	if change.HasHunks() {
		if err := t.call.Reserve(patch.BytesPerLine * int64(bytes.Count(content, []byte("\n")))); err != nil {
			return err
		}
		verified := source.verified && bytes.Equal(content, source.original)
		if content, err = change.Apply(content, verified); err != nil {
			return explainBinary(err, source.path, source.content, source.state.Size)
		}
	}
	switch {
	case change.NewPath == change.OldPath:
		source.content = content
		source.setMode(change.Mode, source.state.Mode)
		return nil
	case change.NewPath != "":
		source.exists = source.exists && change.Copy
		return t.create(change, content, source)
	case change.HasHunks() && len(bytes.Trim(content, "\uFEFF \t\r\n")) > 0:
		return fault.Errorf(fault.NoMatch,
			"the patch deletes %s, but the file has lines that it does not list", source.path).
			WithHint("Read the file again. To delete it whatever it holds, use delete_file.")
	}
	source.exists = false
	return nil
}

func (t *patchedTree) add(change *patch.File) error {
	content, err := change.Create()
	if err != nil {
		return err
	}
	return t.create(change, content, nil)
}

func (t *patchedTree) source(change *patch.File) (*patchedFile, error) {
	source, err := t.open(change.OldPath)
	switch {
	case err != nil:
		return nil, err
	case !source.exists && source.state.Kind != fschange.Absent && source.state.Kind != fschange.File:
		return nil, requireFile(source.path, source.state)
	case !source.exists && (!change.Copy || source.state.Kind == fschange.Absent):
		return nil, fault.Errorf(fault.NotFound, "the patch changes %s, which does not exist", source.path).
			WithHint("Paths start from root. For a new file, write '--- /dev/null'.")
	case change.NewPath == change.OldPath || change.Copy:
		return source, nil
	}
	// Opening followed a link, but what the link points to must not be removed.
	path, _ := t.locate(change.OldPath)
	if state, _ := fschange.Stat(path); state.Kind == fschange.Link {
		return nil, fault.Errorf(fault.InvalidArgument, "%s is a link, which a patch cannot rename or delete", path).
			WithHint("Use move_file or delete_file.")
	}
	return source, nil
}

func (t *patchedTree) create(change *patch.File, content []byte, origin *patchedFile) error {
	file, err := t.open(change.NewPath)
	if err != nil {
		return err
	}
	if file.exists && len(file.content) > 0 {
		return fault.Errorf(fault.AlreadyExists, "the patch creates %s, which already exists", file.path).
			WithHint("Patch the file that is there, or replace it with write_file and mode overwrite.")
	}
	file.exists = true
	file.content = content
	inherited := fs.FileMode(0o644)
	if origin != nil && origin != file {
		file.origin = origin
		inherited = cmp.Or(origin.state.Mode, origin.mode)
		file.mode = inherited
	}
	if origin != nil || change.Mode&0o111 != 0 {
		file.setMode(change.Mode, inherited)
	}
	return nil
}

// setMode takes only the executable bit from a patch, as git does.
func (f *patchedFile) setMode(stated, current fs.FileMode) {
	if stated == 0 || runtime.GOOS == "windows" {
		return
	}
	f.mode = current &^ 0o111
	if stated&0o111 != 0 {
		f.mode |= current & 0o444 >> 2
	}
}
