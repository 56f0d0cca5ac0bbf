package checkpoint

import (
	"io/fs"
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fs/walk"
)

// ToolMark gives the entry by which a folder claims that a tool has filled it, or "".
func ToolMark(dir string, entries []fs.DirEntry) string {
	if len(entries) == 0 {
		return ""
	}
	_, mark := markOf(dir, walk.Listing{Rel: filepath.Base(dir), Entries: entries})
	return mark
}

// IsToolMark reports whether an entry of that name could be such a mark.
func IsToolMark(name string) bool {
	return slices.ContainsFunc(toolFolders, func(kind toolFolder) bool { return slices.Contains(kind.marks, name) })
}
