package codebase

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/outline"
)

// Definition is a symbol in a file.
type Definition struct {
	File *File
	*outline.Symbol
}

// Find gives the definitions that a name may mean, in the order of their files.
func (t *Tree) Find(ctx context.Context, name outline.Name) ([]Definition, error) {
	found, err := Map(ctx, t, t.Mentioning(name.Last()), func(file *File) (found []Definition, err error) {
		parsed := file.entry.outline.Load()
		if parsed == nil {
			source, err := t.index.Read(file.Path)
			if err != nil || !mayDefine(source, name.Last()) {
				return nil, err
			}
			if parsed, err = source.Outline(); err != nil {
				return nil, err
			}
		}
		for _, symbol := range Named(parsed, file.Path, name) {
			found = append(found, Definition{file, symbol})
		}
		return found, nil
	})
	return slices.Concat(found...), err
}

// mayDefine reports whether a file is worth parsing. Go that only has the name after a dot is not.
func mayDefine(source *Source, name string) bool {
	if source.Language.Family != outline.Go {
		return strings.Contains(source.Text, name)
	}
	for at := range outline.Occurrences(source.Text, name) {
		if !strings.HasSuffix(source.Text[:at], ".") {
			return true
		}
	}
	return false
}

// Named gives the symbols of a file that a name may mean. The name may start
// with that of the file or its folder, as a module's or a package's.
func Named(parsed *outline.File, file string, name outline.Name) (symbols []*outline.Symbol) {
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	folder := filepath.Base(filepath.Dir(file))
	for i := range parsed.Symbols {
		if symbol := &parsed.Symbols[i]; name.Names(symbol, stem, folder) {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}

// IsTest reports whether the usual runner of a file's language treats it as a test.
func (f *File) IsTest() bool {
	if f.Language == nil {
		return false
	}
	stem := strings.TrimSuffix(f.Name(), path.Ext(f.Rel))
	ends := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
	}
	switch f.Language.Family {
	case outline.Go:
		return ends("_test")
	case outline.TypeScript:
		return ends(".test", ".spec") || f.Below("__tests__") && !ends(".d")
	case outline.Rust:
		return path.Base(f.Dir()) == "tests"
	case outline.Java, outline.CSharp:
		return ends("Test", "Tests")
	default:
		return ends("_test") || strings.HasPrefix(stem, "test_")
	}
}

// Below reports whether one of the folders above a file has one of the names.
func (f *File) Below(names ...string) bool {
	for dir := range Upward(f.Dir()) {
		if slices.Contains(names, path.Base(dir)) {
			return true
		}
	}
	return false
}
