package command

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/shells"
	"deskhand/server/internal/run/shells/known"
	"deskhand/server/internal/run/shells/script"
)

// workingDir is the folder that the client named, unless the script begins with a cd to another workspace.
// The cd still runs, so one that stays in the workspace needs no help.
func workingDir(call tool.Call, spec Spec) (string, error) {
	named, err := namedDir(call, spec)
	if err != nil && spec.Cwd != "" {
		return "", err
	}
	workspaces := call.Client().Workspaces
	entered := leadingCd(spec)
	workspace := tool.WorkspaceOf(workspaces, entered).Path
	if workspace == "" || workspace == tool.WorkspaceOf(workspaces, named).Path {
		return named, err
	}
	return existingDir(call, entered)
}

// leadingCd gives the resolved folder of a script's first cd, if that leads there from anywhere.
func leadingCd(spec Spec) string {
	language := shells.Language(spec.Shell)
	folder, isCd := known.FolderOf(language, script.First(language, spec.Script))
	if !isCd || !filepath.IsAbs(folder.Text) && !folder.Home {
		return ""
	}
	path, err := fspath.Expand(folder.Text)
	if err != nil {
		return ""
	}
	resolved, err := fspath.Resolve(path, fspath.Options{MayReach: func(string) bool { return false }})
	if err != nil {
		return ""
	}
	return resolved
}

func namedDir(call tool.Call, spec Spec) (string, error) {
	defaultDir := "."
	workspaces := call.Client().Workspaces
	if len(workspaces) == 0 {
		defaultDir = "~"
	} else if len(workspaces) > 1 && spec.Cwd == "" {
		var paths []string
		for _, workspace := range workspaces {
			paths = append(paths, workspace.Path)
		}
		return "", fault.Errorf(fault.InvalidArgument, "cwd is needed, since there are several workspaces: %s",
			strings.Join(paths, ", "))
	}
	return existingDir(call, cmp.Or(spec.Cwd, defaultDir))
}

func existingDir(call tool.Call, typed string) (string, error) {
	dir, err := call.Path(typed, tool.Locate)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = fault.Errorf(fault.InvalidArgument, "cwd must be a folder, and %s is not", dir)
	}
	return dir, err
}
