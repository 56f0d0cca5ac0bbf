package codebase

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/fs/fspath"
)

func TestTheFilterMissesNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-cA_$é0]{1,6}`), 1, 40).Draw(t, "words")
		// The padding moves the words across the edge of a batch.
		text := strings.Repeat(" ", rapid.IntRange(900, 1030).Draw(t, "padding")) +
			strings.Join(words, rapid.SampledFrom([]string{" ", ".", "\n", "()"}).Draw(t, "between"))
		filter := newWordFilter([]byte(text))
		for _, word := range words {
			if !filter.mayHave(hashesOf(word)) {
				t.Fatalf("%q is missed", word)
			}
		}
	})
}

func TestTheCacheKeepsToItsBudgetAndLosesNoResult(t *testing.T) {
	root, err := fspath.ResolveTyped(t.TempDir())
	const files = 200
	for i := 0; i < files && err == nil; i++ {
		err = os.WriteFile(filepath.Join(root, fmt.Sprint(i, ".go")),
			fmt.Appendf(nil, "package p\nfunc F() {}\nfunc Only%d() {}\n", i), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	index := NewIndex()
	index.budget = 20_000
	for name, want := range map[outline.Name]int{"F": files, "Only7": 1, "Absent": 0} {
		tree, err := index.Scan(t.Context(), root, Everything{})
		if err != nil {
			t.Fatal(err)
		}
		found, err := tree.Find(t.Context(), name)
		if err != nil || len(found) != want || len(tree.Mentioning(string(name))) > want+files/10 {
			t.Errorf("%s: found %d in %d files, want %d: %v",
				name, len(found), len(tree.Mentioning(string(name))), want, err)
		}
		held := 0
		for _, e := range index.entries {
			held += e.size
		}
		if held != index.size || held > index.budget || held == 0 {
			t.Errorf("it holds %d bytes, and counts %d", held, index.size)
		}
	}
}
