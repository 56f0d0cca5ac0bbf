package access

import (
	"cmp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// Identify returns the named client, with the settings narrowed by its token.
func (t *Tokens) Identify(name string, settings *config.Config) (tool.Client, error) {
	token := control.Token{TokenLimits: control.TokenLimits{Permissions: control.Permissions}}
	switch name {
	case CommandLine, User:
	case Anonymous:
		if settings.RequireMCPAuth {
			return tool.Client{}, fault.Errorf(fault.Denied, "calls without a token are no longer allowed")
		}
		token.MaxMode = control.ModeAsk
	default:
		var err error
		token, err = t.Get(name)
		if err == nil {
			err = Usable(token)
		}
		if err != nil {
			return tool.Client{}, err
		}
	}
	return tool.Client{
		Name:          name,
		User:          name == User,
		Permissions:   token.Permissions,
		Mode:          policy.Stricter(settings.Mode, token.MaxMode),
		Profile:       cmp.Or(token.Profile, settings.Profile),
		ServerProfile: settings.Profile,
		Workspaces:    narrowWorkspaces(settings.Workspaces, token.Workspaces),
		Bounds:        token.Workspaces,
		Things:        map[tool.ThingKind][]string{tool.Server: token.Servers},
	}, nil
}

// narrowWorkspaces returns the parts of the workspaces that lie within bounds, if there
// are any bounds.
func narrowWorkspaces(workspaces []control.Workspace, bounds []string) []control.Workspace {
	if len(bounds) == 0 {
		return workspaces
	}
	var narrowed []control.Workspace
	for _, bound := range bounds {
		for _, workspace := range workspaces {
			if fspath.Within(bound, workspace.Path) && !fspath.Within(workspace.Path, bound) {
				narrowed = append(narrowed, workspace)
			}
		}
		if enclosing := tool.WorkspaceOf(workspaces, bound); enclosing.Path != "" {
			narrowed = append(narrowed, control.Workspace{Path: bound, ReadOnly: enclosing.ReadOnly})
		}
	}
	return narrowed
}
