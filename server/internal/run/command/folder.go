package command

import (
	"cmp"
	"os"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

func workingDir(call tool.Call, spec Spec) (string, error) {
	cwd := spec.Cwd
	defaultDir := "."
	workspaces := call.Client().Workspaces
	if len(workspaces) == 0 {
		defaultDir = "~"
	} else if len(workspaces) > 1 && cwd == "" {
		var paths []string
		for _, workspace := range workspaces {
			paths = append(paths, workspace.Path)
		}
		return "", fault.Errorf(fault.InvalidArgument, "cwd is needed, since there are several workspaces: %s",
			strings.Join(paths, ", "))
	}
	dir, err := call.Path(cmp.Or(cwd, defaultDir), tool.Locate)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = fault.Errorf(fault.InvalidArgument, "cwd must be a folder, and %s is not", dir)
	}
	return dir, err
}
