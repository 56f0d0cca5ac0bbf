package tool

import (
	"fmt"
	"path/filepath"

	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/text/textfile"
)

// Counted writes "1 match" or "2 matches".
func Counted(n int, singular, plural string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", n, plural)
}

// ShownPath spells a path so that the client can pass it back: relative if it
// has one workspace and the path lies in it.
func ShownPath(call Call, path string) string {
	if workspaces := call.Client().Workspaces; len(workspaces) == 1 && fspath.Within(workspaces[0].Path, path) {
		if rel, err := filepath.Rel(workspaces[0].Path, path); err == nil && rel[0] != '~' {
			path = filepath.ToSlash(rel)
		}
	}
	return textfile.Quoted(path)
}
