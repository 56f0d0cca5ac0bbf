package gitdir

import (
	"maps"
	"path"
	"slices"
	"strings"
)

const symbolicPrefix = "ref: "

// refReader finds refs in their own files, and else in packed-refs.
type refReader struct {
	files  Files
	packed map[string]string // nil until it is needed
}

// value is an object's id, "ref: " and a name, or "" if there is no such ref.
func (r *refReader) value(name string) (string, error) {
	loose, err := r.files.Read(name)
	if err != nil || len(loose) > 0 {
		return strings.TrimSpace(string(loose)), err
	}
	packed, err := r.allPacked()
	return packed[name], err
}

func (r *refReader) allPacked() (map[string]string, error) {
	if r.packed != nil {
		return r.packed, nil
	}
	content, err := r.files.Read(packedName)
	if err != nil {
		return nil, err
	}
	r.packed = map[string]string{}
	for line := range strings.Lines(string(content)) {
		if name, id := parsePacked(line); name != "" {
			r.packed[name] = id
		}
	}
	return r.packed, nil
}

// parsePacked gives no name for the header, or for the line that says what a tag points to.
func parsePacked(line string) (name, id string) {
	id, name, _ = strings.Cut(strings.TrimRight(line, "\r\n"), " ")
	if !isRefName(name) || strings.HasPrefix(id, "#") || strings.HasPrefix(id, "^") {
		return "", ""
	}
	return name, id
}

// isRefName refuses, among others, a name that would lead out of the git folder.
func isRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && path.Clean(name) == name && !strings.ContainsAny(name, "\\:\x00") &&
		!strings.HasSuffix(name, ".lock") && !strings.Contains(name, "/.")
}

// withoutPacked removes some refs from the content of packed-refs.
func withoutPacked(content []byte, removed map[string]bool) (kept []byte) {
	var dropping bool
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "^") { // such a line belongs to the tag above it
			name, _ := parsePacked(line)
			dropping = removed[name]
		}
		if !dropping {
			kept = append(kept, line...)
		}
	}
	return kept
}

// all gives every ref below refs/.
func (r *refReader) all() (map[string]string, error) {
	packed, err := r.allPacked()
	if err != nil {
		return nil, err
	}
	loose, err := r.files.List("refs")
	if err != nil {
		return nil, err
	}
	all := maps.Clone(packed)
	for _, name := range loose {
		if !isRefName(name) {
			continue
		}
		if all[name], err = r.value(name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// isUnborn reports whether a HEAD's value names a branch that has no commit.
func (r *refReader) isUnborn(head string) (bool, error) {
	branch := branchOf(head)
	if branch == "" {
		return false, nil
	}
	value, err := r.value(branch)
	return value == "", err
}

// branchOf gives the ref that a value points to, or "" if it is an object's id.
func branchOf(value string) string {
	name, isSymbolic := strings.CutPrefix(value, symbolicPrefix)
	if !isSymbolic || !isRefName(name) {
		return ""
	}
	return name
}

// heads names the HEAD of each work tree.
func heads(files Files) ([]string, error) {
	names, err := files.List(worktrees)
	names = slices.DeleteFunc(names, func(name string) bool { return !isHead(name) })
	return append([]string{headName}, names...), err
}

// CheckedOut gives the branch of each work tree, by its git folder: ".", or one below worktrees.
func CheckedOut(files Files) (map[string]string, error) {
	names, err := heads(files)
	if err != nil {
		return nil, err
	}
	refs := refReader{files: files}
	checkedOut := map[string]string{}
	for _, name := range names {
		value, err := refs.value(name)
		if err != nil {
			return nil, err
		}
		checkedOut[path.Dir(name)] = branchOf(value)
	}
	return checkedOut, nil
}

func isHead(name string) bool {
	_, rest := splitWorktree(name)
	return rest == headName
}
