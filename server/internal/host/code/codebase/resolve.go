package codebase

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"deskhand/server/internal/host/code/outline"
)

// Target is what an import leads to. With neither files nor Unknown, it is
// outside the tree, as a library is.
type Target struct {
	Files []*File
	// Folder is set if the import names all the files of one, as in Go.
	Folder string
	// Unknown says that it may be any file: it is computed, or should be in the tree and is not.
	Unknown bool
}

// Resolver follows imports by the rules of each language, without running its tools.
type Resolver struct {
	*Tree
	byName, folders map[string][]*File
	// These are manifests, by the name that they declare.
	goModules, crates, packages map[string]*File

	mu        sync.Mutex
	aliases   map[*File]*aliases
	manifests map[string]npmPackage
}

var crateName = regexp.MustCompile(`(?m)^\[package\][^\[]*?^name\s*=\s*"([^"]+)"`)

// Resolver reads the tree's manifests.
func (t *Tree) Resolver() *Resolver {
	r := &Resolver{
		Tree: t, byName: map[string][]*File{}, aliases: map[*File]*aliases{}, folders: map[string][]*File{},
		manifests: map[string]npmPackage{},
		goModules: map[string]*File{}, crates: map[string]*File{}, packages: map[string]*File{},
	}
	for _, file := range t.Files {
		r.byName[file.Name()] = append(r.byName[file.Name()], file)
		r.folders[file.Dir()] = append(r.folders[file.Dir()], file)
	}
	for _, file := range r.byName["go.mod"] {
		r.goModules[GoModule(file)] = file
	}
	for _, file := range r.byName["Cargo.toml"] {
		r.crates[strings.ReplaceAll(firstGroup(crateName, file.Text()), "-", "_")] = file
	}
	for _, file := range r.byName["package.json"] {
		r.packages[DecodeJSON[npmPackage](file).Name] = file
	}
	return r
}

// Beside gives the source files of a family in one folder.
func (r *Resolver) Beside(dir string, family outline.Family) []*File {
	return Select(r.folders[dir], func(f *File) bool { return f.In(family) })
}

// Resolve follows one of a file's imports.
func (r *Resolver) Resolve(from *File, imported outline.Import) Target {
	if imported.Path == "" {
		return Target{Unknown: true}
	}
	switch from.Language.Family {
	case outline.Go:
		return r.goPackage(from, imported.Path)
	case outline.Python:
		return r.pythonModule(from, imported)
	case outline.TypeScript:
		return r.scriptModule(from, imported.Path)
	case outline.Rust:
		return r.rustModules(from, imported.Path)
	case outline.Java:
		return r.javaType(imported.Path)
	case outline.CSharp:
		return r.namespace(imported.Path)
	default:
		if beside := r.File(path.Join(from.Dir(), imported.Path)); beside != nil {
			return Target{Files: []*File{beside}}
		}
		return Target{Files: r.endingIn(strings.Trim(imported.Path, "<>"))}
	}
}

// first gives the first of some files that is there.
func (r *Resolver) first(rels ...string) []*File {
	for _, rel := range rels {
		if file := r.File(rel); file != nil {
			return []*File{file}
		}
	}
	return nil
}

func (r *Resolver) endingIn(suffix string) []*File {
	return Select(r.byName[path.Base(suffix)], func(f *File) bool {
		return f.Rel == suffix || strings.HasSuffix(f.Rel, "/"+suffix)
	})
}

func (r *Resolver) goPackage(from *File, imported string) Target {
	var dir string
	for module := range Upward(imported) {
		if goMod := r.goModules[module]; goMod != nil {
			dir = path.Join(goMod.Dir(), strings.TrimPrefix(imported, module))
			break
		}
	}
	if goMod := r.Nearest(from.Dir(), "go.mod"); dir == "" && goMod != nil {
		dir = path.Join(goMod.Dir(), "vendor", imported)
	}
	if files := Select(r.Beside(dir, outline.Go), func(f *File) bool { return !f.IsTest() }); len(files) > 0 {
		return Target{Files: files, Folder: dir}
	}
	return Target{}
}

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
			} else if len(r.Under(at)) > 0 {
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

var rustToken = regexp.MustCompile(`\bas \w+|[\w*]+|[{},]`)

// rustModules takes a tree such as crate::a::{b, c::D}.
func (r *Resolver) rustModules(from *File, tree string) (target Target) {
	var parts []string
	starts := []int{0}
	for _, token := range append(rustToken.FindAllString(tree, -1), ",") {
		switch {
		case token == "{":
			starts = append(starts, len(parts))
		case token == "," || token == "}":
			if start := starts[len(starts)-1]; len(parts) > start {
				target.Files = append(target.Files, r.rustModule(from, parts)...)
				parts = parts[:start]
			}
			if token == "}" && len(starts) > 1 {
				starts = starts[:len(starts)-1]
			}
		case !strings.HasPrefix(token, "as "):
			parts = append(parts, token)
		}
	}
	target.Files = Unique(Select(target.Files, func(f *File) bool { return f != from }))
	return target
}

func (r *Resolver) rustModule(from *File, parts []string) (found []*File) {
	at := strings.TrimSuffix(from.Rel, ".rs")
	if slices.Contains([]string{"mod.rs", "lib.rs", "main.rs"}, from.Name()) || from.IsTest() {
		at = from.Dir()
	}
	for i, part := range parts {
		crate := r.crates[part]
		if part == "crate" {
			crate = r.Nearest(from.Dir(), "Cargo.toml")
		}
		switch {
		case i == 0 && crate != nil:
			at = path.Join(crate.Dir(), "src")
		case part == "super":
			at = path.Dir(at)
		case part != "self":
			at = path.Join(at, part)
		}
		if files := r.first(at+".rs", at+"/mod.rs", at+"/lib.rs", at+"/main.rs"); files != nil {
			found = files
		}
	}
	return found
}

// javaType takes a class, one of its members, or a whole package.
func (r *Resolver) javaType(name string) Target {
	slashed := strings.ReplaceAll(name, ".", "/")
	for class := range Upward(slashed) {
		if files := r.endingIn(class + ".java"); len(files) > 0 && (class == slashed || strings.Contains(class, "/")) {
			return Target{Files: files}
		}
	}
	var files []*File
	for dir := range r.folders {
		if dir == slashed || strings.HasSuffix(dir, "/"+slashed) {
			files = append(files, r.Beside(dir, outline.Java)...)
		}
	}
	return Target{Files: Unique(files)}
}

// namespace finds the C# files that declare one.
func (r *Resolver) namespace(name string) Target {
	return Target{Files: Select(r.Mentioning(name), func(f *File) bool {
		if !f.In(outline.CSharp) {
			return false
		}
		parsed, err := r.Outline(f)
		return err == nil && slices.ContainsFunc(parsed.Symbols, func(s outline.Symbol) bool {
			return s.Qualified == name
		})
	})}
}

// Unique sorts files and drops repeats.
func Unique(files []*File) []*File {
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.Rel, b.Rel) })
	return slices.Compact(files)
}
