package codebase

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/internal/host/code/outline"
)

func FuzzImportsResolveWithinTheTree(f *testing.F) {
	manifests := []string{"tsconfig.json", "package.json", "go.mod", "Cargo.toml"}
	f.Add(`{"extends": ["./tsconfig.json"], "compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}}`, "@/a")
	f.Add(`{"name": "p", "main": "src/a.js", "exports": {"./*": {"import": ["./src/*.js"]}}, `+
		`"imports": {"#a": "./src/a.ts"}}`, "p/a")
	f.Add("module m\n", "m/src")
	f.Add("[package]\nname = \"p\"\n", "crate::{a::{self, *}, super::b as c}")
	f.Add("", "..src.a")
	root, _ := filepath.EvalSymlinks(f.TempDir())
	write := func(t testing.TB, name, text string) {
		err := errors.Join(os.MkdirAll(filepath.Join(root, "src"), 0o700),
			os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	sources := strings.Fields("src/a.ts src/a.go src/a.py src/a.rs src/lib.rs src/A.java src/a.cs src/a.c")
	for _, name := range append(sources, manifests...) {
		write(f, name, "")
	}
	tree, err := NewIndex().Scan(f.Context(), root, Everything{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, manifest, imported string) {
		for _, name := range manifests {
			write(t, name, manifest)
		}
		resolver := tree.Resolver()
		for _, from := range tree.Files {
			if from.Language == nil {
				continue
			}
			for _, file := range resolver.Resolve(from, outline.Import{Path: imported}).Files {
				if !slices.Contains(tree.Files, file) {
					t.Fatalf("from %s it leads to %+v", from.Rel, file)
				}
			}
		}
	})
}
