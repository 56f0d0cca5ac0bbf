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
	scaleMeasure("scale-search", 3000, 20, prepareSearch),
	scaleMeasure("scale-listing", 3000, 20, prepareListing),
	scaleMeasure("scale-patch-hunks", 500, 20, func(ctx context.Context, b *bench, hunks int) (sizedJob, error) {
		return preparePatch(ctx, b, 1, hunks)
	}),
	scaleMeasure("scale-patch-files", 50, 10, func(ctx context.Context, b *bench, files int) (sizedJob, error) {
		return preparePatch(ctx, b, files, 1)
	}),
	scaleMeasure("scale-checkpoint", 3000, 20, func(ctx context.Context, b *bench, files int) (sizedJob, error) {
		return prepareCheckpoint(ctx, b, files, 0)
	}),
	scaleMeasure("scale-checkpoint-changed", 500, 5, func(ctx context.Context, b *bench, files int) (sizedJob, error) {
		return prepareCheckpoint(ctx, b, files, files)
	}),
}

// sizedJob is a job at one size.
type sizedJob struct{ before, run func() error }

// scaleMeasure sets a job of ten times the size beside one of the size.
func scaleMeasure(name string, size, rounds int, prepare func(context.Context, *bench, int) (sizedJob, error)) measure {
	return measure{
		name:   name,
		atMost: 12,
		rounds: rounds,
		prepare: func(ctx context.Context, b *bench) (comparison, error) {
			large, largeErr := prepare(ctx, b, 10*size)
			small, err := prepare(ctx, b, size)
			c := comparison{
				peer:   fmt.Sprintf("Deskhand with %d, not %d", size, 10*size),
				ours:   large.run,
				theirs: small.run,
			}
			if large.before != nil {
				c.before = func(side int) error { return [...]sizedJob{large, small}[side].before() }
			}
			return c, errors.Join(largeErr, err)
		},
	}
}

func prepareSearch(ctx context.Context, b *bench, files int) (sizedJob, error) {
	s, err := b.serveTrusting(ctx, files)
	return sizedJob{run: func() error {
		query := arguments{"path": s.workspace, "query": "revision"}
		return s.call(ctx, "search_files", query, fmt.Sprintf(`"total":%d,`, files))
	}}, err
}

func prepareListing(ctx context.Context, b *bench, files int) (sizedJob, error) {
	s, err := b.serveTrusting(ctx, files)
	return sizedJob{run: func() error {
		query := arguments{
			"path": s.workspace,
			"glob": "**/*.txt",
			"sort": "modified",
		}
		return s.call(ctx, "list_directory", query, fmt.Sprintf(`"total":%d,`, files))
	}}, err
}

// preparePatch changes every twentieth line, with hunks that give no line numbers.
func preparePatch(ctx context.Context, b *bench, files, hunks int) (sizedJob, error) {
	s, err := b.serveTrusting(ctx, 0)
	var text strings.Builder
	for line := range 20 * hunks {
		fmt.Fprintf(&text, "line %d, revision 0\n", line)
	}
	for file := 0; file < files && err == nil; file++ {
		path := filepath.Join(s.workspace, fmt.Sprint(file, ".txt"))
		err = os.WriteFile(path, fmt.Appendln([]byte(text.String()), file), 0o600)
	}
	var patch strings.Builder
	var revision int
	return sizedJob{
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

// prepareCheckpoint runs a command in a tree of which so many files have changed since the last.
func prepareCheckpoint(ctx context.Context, b *bench, files, changed int) (sizedJob, error) {
	s, err := b.serveTrusting(ctx, files)
	return sizedJob{
		before: func() error { return fillTree(s.workspace, changed, time.Now().String()) },
		run:    func() error { return s.call(ctx, "run_shell", arguments{"command": "exit 0"}, `"exit_code":0`) },
	}, err
}
