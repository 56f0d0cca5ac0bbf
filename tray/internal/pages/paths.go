//go:build !headless

package pages

import (
	"path/filepath"
	"strings"
)

const separator = string(filepath.Separator)

// withShortPaths starts a workspace's paths at its name, so that a row has room for the file's.
func (w *Window) withShortPaths(text string) string {
	for _, workspace := range w.link.Status.Workspaces {
		long := " " + workspace.Path
		short := " " + filepath.Base(workspace.Path)
		text = strings.ReplaceAll(text, long+separator, short+separator)
		if rest, found := strings.CutSuffix(text, long); found {
			text = rest + short
		}
	}
	return text
}

// shortPath starts a path below a task's folder, if it has only one, or else at its workspace's name.
func (w *Window) shortPath(path string, taskFolders []string) string {
	if len(taskFolders) == 1 {
		if below, found := strings.CutPrefix(path, taskFolders[0]+separator); found {
			return below
		}
	}
	for _, workspace := range w.link.Status.Workspaces {
		if strings.HasPrefix(path+separator, workspace.Path+separator) {
			return filepath.Base(workspace.Path) + strings.TrimPrefix(path, workspace.Path)
		}
	}
	return path
}
