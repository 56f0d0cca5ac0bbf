package git

import (
	"context"
	"errors"
	"strings"
)

// Lacks reports whether any of some objects, or anything that they lead to, is missing.
func (r *Repo) Lacks(ctx context.Context, ids []string) (bool, error) {
	input := []byte(strings.Join(ids, "\n") + "\n")
	// Since version 2.45 the walk below passes over a start that is missing.
	kinds, err := r.run(ctx, invocation{dir: r.Root, args: []string{"cat-file", "--batch-check"}, stdin: input})
	if err != nil || strings.Contains(string(kinds), " missing\n") {
		return err == nil, err
	}
	_, err = r.run(ctx, invocation{
		dir:   r.Root,
		args:  []string{"rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all"},
		stdin: input,
	})
	if _, refused := errors.AsType[*RefusalError](err); refused {
		return true, nil
	}
	return false, err
}

// Pushed tells which of some commits a remote's branch holds, as far as the repository knows.
func (r *Repo) Pushed(ctx context.Context, hashes []string) (map[string]bool, error) {
	input := []byte(strings.Join(hashes, "\n") + "\n")
	list := func(args ...string) ([]string, error) {
		args = append([]string{"rev-list", "--ignore-missing"}, args...)
		out, err := r.run(ctx, invocation{dir: r.Root, args: args, stdin: input})
		return strings.Fields(string(out)), err
	}
	present, err := list("--no-walk", "--stdin")
	if err != nil {
		return nil, err
	}
	unpushed, err := list("--stdin", "--not", "--remotes")
	pushed := map[string]bool{}
	for _, hash := range present {
		pushed[hash] = true
	}
	for _, hash := range unpushed {
		delete(pushed, hash)
	}
	return pushed, err
}
