package codebase

import (
	"path"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/outline"
)

func (r *Resolver) pythonModule(from *File, imported outline.Import) Target {
	name := strings.TrimLeft(imported.Path, ".")
	dots := len(imported.Path) - len(name)
	parts := strings.FieldsFunc(name, func(c rune) bool { return c == '.' })
	roots := []string{path.Join(from.Dir(), strings.Repeat("../", max(dots-1, 0)))}
	if dots == 0 {
		roots = r.pythonRoots(from, parts[0])
	}
	module := func(at string) []*File { return r.first(at+".py", path.Join(at, "__init__.py"), at+".pyi") }
	var files []*File
	for _, at := range roots {
		if len(parts) == 0 {
			files = r.first(path.Join(at, "__init__.py"))
		}
		for _, part := range parts { // importing a module runs the packages above it
			at = path.Join(at, part)
			files = append(files, module(at)...)
		}
		for _, member := range imported.Members {
			files = append(files, module(path.Join(at, member))...)
		}
	}
	return Target{Files: files, Unknown: dots > 0 && len(files) == 0}
}

// pythonRoots guesses the folders on sys.path that hold a top-level name: the
// nearest one above the file, or else all that are not packages themselves.
func (r *Resolver) pythonRoots(from *File, top string) (roots []string) {
	isPackage := func(dir string) bool { return r.File(path.Join(dir, "__init__.py")) != nil }
	for dir := range Upward(from.Dir()) {
		for _, root := range []string{dir, path.Join(dir, "src")} {
			at := path.Join(root, top)
			if (!isPackage(root) || root == ".") && (isPackage(at) || r.File(at+".py") != nil) {
				return []string{root}
			}
			if len(r.Under(at)) > 0 {
				roots = append(roots, root) // a namespace package, which may have further parts
			}
		}
	}
	for _, file := range slices.Concat(r.endingIn(top+".py"), r.endingIn(top+"/__init__.py")) {
		root := file.Dir()
		if file.Name() == "__init__.py" {
			root = path.Dir(root)
		}
		if !isPackage(root) || path.Base(root) == "src" {
			roots = append(roots, root)
		}
	}
	return roots
}
