package policy

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"deskhand/server/internal/host/fspath"
)

// DenyRule closes the paths that match a glob, and all below them.
type DenyRule struct {
	// Pattern is as the user wrote it.
	Pattern string
	root    string // resolved; empty if the glob may match at any depth
	glob    string
}

// NewDenyRule reads a pattern. One that starts with ~ or is absolute names a
// place, whose plain part resolve resolves; any other matches at any depth.
func NewDenyRule(pattern string, resolve func(string) (string, error)) (DenyRule, error) {
	rule := DenyRule{Pattern: pattern}
	glob := strings.TrimSuffix(filepath.ToSlash(pattern), "/")
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return rule, fmt.Errorf("%q is not a valid glob", pattern)
	}
	if !filepath.IsAbs(pattern) && glob != "~" && !strings.HasPrefix(glob, "~/") {
		rule.glob = fspath.Key("**/" + strings.TrimPrefix(glob, "./") + "/**")
		return rule, nil
	}
	root := glob
	if strings.ContainsAny(glob, "*?[{") {
		root, glob = doublestar.SplitPattern(glob)
		rule.glob = fspath.Key(glob + "/**")
	}
	var err error
	rule.root, err = resolve(root)
	return rule, err
}

// Matches reports whether the rule closes a resolved path.
func (d DenyRule) Matches(path string) bool {
	if d.root != "" && !fspath.Within(d.root, path) {
		return false
	}
	below := filepath.ToSlash(strings.TrimPrefix(fspath.Key(path), fspath.Key(d.root)))
	return d.glob == "" || doublestar.MatchUnvalidated(d.glob, strings.TrimPrefix(below, "/"))
}
