package config

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
)

// AddWorkspace saves a workspace, in place of any entry for the same folder.
func (l *Live) AddWorkspace(ctx context.Context, workspace control.Workspace) (_ control.Workspace, err error) {
	workspace.Path, err = ResolveWorkspace(workspace.Path)
	if err != nil {
		return workspace, err
	}
	if err := CheckFolder(workspace.Path); err != nil {
		return workspace, err
	}
	if fspath.Within(filepath.Dir(l.path), workspace.Path) {
		return workspace, fault.Errorf(fault.InvalidArgument, "%s is Deskhand's own state, which no tool may touch",
			workspace.Path)
	}
	return workspace, l.edit(ctx, func(f file) ([]patchOp, error) {
		ops := workspaceRemovals(f, workspace.Path)
		if f.Workspaces == nil {
			ops = append(ops, patchOp{Op: "add", Path: "/workspaces", Value: []string{}})
		}
		add := patchOp{Op: "add", Path: "/workspaces/-", Value: workspace.Path}
		if workspace.ReadOnly {
			add.Value = workspace
		}
		return append(ops, add), nil
	})
}

// RemoveWorkspace closes a workspace, whether the file or a flag opened it.
func (l *Live) RemoveWorkspace(ctx context.Context, typed string) error {
	path, err := ResolveWorkspace(typed)
	if err != nil {
		return err
	}
	return l.edit(ctx, func(f file) ([]patchOp, error) {
		flagCount := len(l.flags.Workspaces)
		l.flags.Workspaces = slices.DeleteFunc(l.flags.Workspaces, func(other string) bool {
			return fspath.Same(other, path)
		})
		ops := workspaceRemovals(f, path)
		if len(ops) == 0 && len(l.flags.Workspaces) == flagCount {
			return nil, fault.Errorf(fault.NotFound, "%s is not a workspace", path)
		}
		return ops, nil
	})
}

func workspaceRemovals(f file, path string) []patchOp {
	var ops []patchOp
	for i, entry := range slices.Backward(f.Workspaces) {
		resolved, _ := ResolveWorkspace(entry.Path)
		if fspath.Same(resolved, path) {
			ops = append(ops, patchOp{Op: "remove", Path: "/workspaces/" + strconv.Itoa(i)})
		}
	}
	return ops
}
