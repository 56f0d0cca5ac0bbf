package files

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/globs"
	"deskhand/server/internal/host/fs/walk"
)

// glob selects entries: by name, or by path if it has a slash.
type glob struct {
	pattern string
	byPath  bool
	negated bool
	anyCase bool
}

func parseGlob(typed string) (glob, error) {
	pattern, negated := strings.CutPrefix(filepath.ToSlash(typed), "!")
	if err := globs.Check(pattern); err != nil {
		return glob{}, err
	}
	relative := strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	return glob{pattern: fspath.Key(relative), byPath: strings.Contains(pattern, "/"), negated: negated}, nil
}

func (g glob) selects(entry *walk.Entry) bool {
	pattern := g.pattern
	subject := entry.Name()
	if g.byPath {
		subject = entry.Rel
	}
	if g.anyCase {
		pattern = strings.ToLower(pattern)
		subject = strings.ToLower(subject)
	}
	return pattern == "" || doublestar.MatchUnvalidated(pattern, fspath.Key(subject)) != g.negated
}
