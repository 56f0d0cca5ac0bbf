package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var scaleMeasures = []measure{
	scaling("scale-search", 3000, 20, searchingTree),
	scaling("scale-listing", 3000, 20, listingTree),
	scaling("scale-patch-hunks", 500, 20, func(ctx context.Context, b *bench, hunks int) (scaled, error) {
		return patching(ctx, b, 1, hunks)
	}),
	scaling("scale-patch-files", 50, 10, func(ctx context.Context, b *bench, files int) (scaled, error) {
		return patching(ctx, b, files, 1)
	}),
	scaling("scale-checkpoint", 3000, 20, func(ctx context.Context, b *bench, files int) (scaled, error) {
		return checkpointing(ctx, b, files, 0)
	}),
	scaling("scale-checkpoint-changed", 500, 5, func(ctx context.Context, b *bench, files int) (scaled, error) {
		return checkpointing(ctx, b, files, files)
	}),
}

// scaled is a job at one size.
type scaled struct{ before, run func() error }

// scaling sets a job of ten times the size beside one of the size.
func scaling(name string, size, rounds int, prepare func(context.Context, *bench, int) (scaled, error)) measure {
	return measure{
		name:   name,
		atMost: 12,
		rounds: rounds,
		prepare: func(ctx context.Context, b *bench) (contest, error) {
			large, largeErr := prepare(ctx, b, 10*size)
			small, err := prepare(ctx, b, size)
			c := contest{
				peer:   fmt.Sprintf("Deskhand with %d, not %d", size, 10*size),
				ours:   large.run,
				theirs: small.run,
			}
			if large.before != nil {
				c.before = func(side int) error { return [...]scaled{large, small}[side].before() }
			}
			return c, errors.Join(largeErr, err)
		},
	}
}

func searchingTree(ctx context.Context, b *bench, files int) (scaled, error) {
	s, err := b.trusted(ctx, files)
	return scaled{run: func() error {
		return s.call(ctx, "search_files", arguments{"path": s.workspace, "query": "revision"},
			fmt.Sprintf(`"total":%d,`, files))
	}}, err
}

func listingTree(ctx context.Context, b *bench, files int) (scaled, error) {
	s, err := b.trusted(ctx, files)
	return scaled{run: func() error {
		return s.call(ctx, "list_directory", arguments{
			"path": s.workspace,
			"glob": "**/*.txt",
			"sort": "modified",
		}, fmt.Sprintf(`"total":%d,`, files))
	}}, err
}

// patching changes every twentieth line, with hunks that give no line numbers.
func patching(ctx context.Context, b *bench, files, hunks int) (scaled, error) {
	s, err := b.trusted(ctx, 0)
	var text strings.Builder
	for line := range 20 * hunks {
		fmt.Fprintf(&text, "line %d, revision 0\n", line)
	}
	for file := 0; file < files && err == nil; file++ {
		err = os.WriteFile(filepath.Join(s.workspace, fmt.Sprint(file, ".txt")),
			fmt.Appendln([]byte(text.String()), file), 0o600)
	}
	var patch strings.Builder
	var revision int
	return scaled{
		before: func() error {
			revision++
			patch.Reset()
			patch.WriteString("*** Begin Patch\n")
			for file := range files {
				fmt.Fprintf(&patch, "*** Update File: %d.txt\n", file)
				for line := 10; line < 20*hunks; line += 20 {
					fmt.Fprintf(&patch,
						"@@\n line %d, revision 0\n-line %d, revision %d\n+line %[2]d, revision %[4]d\n",
						line-1, line, revision-1, revision)
				}
			}
			patch.WriteString("*** End Patch\n")
			return nil
		},
		run: func() error {
			return s.call(ctx, "apply_patch", arguments{"root": s.workspace, "patch": patch.String()}, "operation_id")
		},
	}, err
}

// checkpointing runs a command in a tree of which so many files have changed since the last.
func checkpointing(ctx context.Context, b *bench, files, changed int) (scaled, error) {
	s, err := b.trusted(ctx, files)
	return scaled{
		before: func() error { return fillTree(s.workspace, changed, time.Now().String()) },
		run:    func() error { return s.call(ctx, "run_shell", arguments{"command": "exit 0"}, `"exit_code":0`) },
	}, err
}
