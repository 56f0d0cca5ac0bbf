package codebase

import (
	"context"
	"slices"
)

// Graph says which files import which.
type Graph struct {
	*Resolver
	// Imports and Importers are sorted.
	Imports, Importers map[*File][]*File
	// Libraries are the imports of each file that lead outside the tree.
	Libraries map[*File][]string
	// Opaque are the files that may import more than is known: they compute an
	// import, name one that cannot be found, or could not be parsed.
	Opaque []*File
}

// Graph follows the imports of some of the tree's source files.
func (t *Tree) Graph(ctx context.Context, files []*File) (*Graph, error) {
	type links struct {
		files     []*File
		libraries []string
		known     bool
	}
	graph := &Graph{
		Resolver:  t.Resolver(),
		Imports:   map[*File][]*File{},
		Importers: map[*File][]*File{},
		Libraries: map[*File][]string{},
	}
	all, err := Map(ctx, t, files, func(file *File) (found links, err error) {
		parsed, err := t.Outline(file)
		if err != nil {
			return found, err
		}
		found.known = len(parsed.Faults) == 0
		for _, imported := range parsed.Imports {
			target := graph.Resolve(file, imported)
			found.files = append(found.files, target.Files...)
			found.known = found.known && !target.Unknown
			if len(target.Files) == 0 && !target.Unknown && !slices.Contains(found.libraries, imported.Path) {
				found.libraries = append(found.libraries, imported.Path)
			}
		}
		return found, nil
	})
	for i, found := range all {
		file := files[i]
		graph.Imports[file] = slices.DeleteFunc(Unique(found.files), func(f *File) bool { return f == file })
		graph.Libraries[file] = found.libraries
		for _, imported := range graph.Imports[file] {
			graph.Importers[imported] = append(graph.Importers[imported], file)
		}
		if !found.known {
			graph.Opaque = append(graph.Opaque, file)
		}
	}
	return graph, err
}

// Dependents gives some files and all that import them, directly or not.
func (g *Graph) Dependents(files []*File) []*File {
	reached := Unique(slices.Clone(files))
	seen := map[*File]bool{}
	for _, file := range reached {
		seen[file] = true
	}
	for i := 0; i < len(reached); i++ {
		for _, importer := range g.Importers[reached[i]] {
			if !seen[importer] {
				seen[importer] = true
				reached = append(reached, importer)
			}
		}
	}
	return Unique(reached)
}

// Sources gives the files that are source code.
func Sources(files []*File) []*File {
	return Select(files, func(f *File) bool { return f.Language != nil })
}
