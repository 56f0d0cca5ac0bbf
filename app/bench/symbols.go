package main

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// Each of these is in about twenty files of the Go source tree.
var symbolNames = []string{"NewSectionReader", "ParseDuration", "NewTicker", "LimitedReader", "SplitHostPort"}

var symbolMeasures = []measure{
	{name: "find-symbol-cold", atMost: 3, rounds: 9, prepare: prepareFindSymbol(12)},
	{name: "find-symbol-warm", atMost: 1, rounds: 20, prepare: prepareFindSymbol(1)},
}

// prepareFindSymbol finds names in the Go source tree, in turn. With a server for
// each round, every call is its server's first.
func prepareFindSymbol(servers int) func(context.Context, *bench) (comparison, error) {
	return func(ctx context.Context, b *bench) (comparison, error) {
		tree, version, err := goTreeAndRipgrep(ctx)
		sessions := make([]*session, servers)
		for i := 0; i < servers && err == nil; i++ {
			sessions[i], err = b.serve(ctx, tree, "--mode", "readonly", "--profile", "coding")
		}
		ours, theirs := -1, -1
		return comparison{
			peer: version,
			ours: func() error {
				ours++
				name := symbolNames[ours%len(symbolNames)]
				query := arguments{"path": tree, "name": name}
				return sessions[ours%servers].call(ctx, "find_symbol", query, " "+name+": ")
			},
			theirs: func() error {
				theirs++
				name := symbolNames[theirs%len(symbolNames)]
				_, err := output(exec.CommandContext(ctx, "rg", "--no-config", "--line-number", "--fixed-strings",
					name, tree))
				return err
			},
		}, err
	}
}

func goTree(ctx context.Context) (string, error) {
	goroot, err := output(exec.CommandContext(ctx, "go", "env", "GOROOT"))
	return filepath.Join(strings.TrimSpace(goroot), "src"), err
}

func goTreeAndRipgrep(ctx context.Context) (tree, version string, err error) {
	if tree, err = goTree(ctx); err != nil {
		return "", "", err
	}
	version, err = output(exec.CommandContext(ctx, "rg", "--version"))
	version, _, _ = strings.Cut(version, "\n")
	return tree, version, err
}
