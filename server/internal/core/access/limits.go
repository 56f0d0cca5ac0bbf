package access

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// The clients that have no token.
const (
	// CommandLine makes the calls of "deskhand call". Policy holds for it.
	CommandLine = "cli"
	// User is the person, undoing or settling something by hand.
	User = "user"
	// Anonymous is all who call without a token, where the config allows that.
	Anonymous = "anonymous"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$`)

func checkName(name string) error {
	switch {
	case !validName.MatchString(name):
		return fault.Errorf(fault.InvalidArgument,
			"a client's name is 1 to 40 letters, digits, dots, dashes or underscores, not %.60q", name)
	case strings.EqualFold(name, CommandLine) || strings.EqualFold(name, User) || strings.EqualFold(name, Anonymous):
		return fault.Errorf(fault.InvalidArgument, "the name %q is reserved", name)
	}
	return nil
}

// settleLimits checks limits, and fills in what they leave to a default.
func settleLimits(limits *control.TokenLimits) error {
	if len(limits.Permissions) == 0 {
		limits.Permissions = control.Permissions
	}
	for _, permission := range limits.Permissions {
		if !slices.Contains(control.Permissions, permission) {
			return fault.Errorf(fault.InvalidArgument, "a permission is one of %v, not %q",
				control.Permissions, permission)
		}
	}
	for i, typed := range limits.Workspaces {
		var err error
		if limits.Workspaces[i], err = config.ResolveWorkspace(typed); err != nil {
			return err
		}
	}
	if !limits.ExpiresAt.IsZero() && limits.ExpiresAt.Before(time.Now()) {
		return fault.Errorf(fault.InvalidArgument, "the token would already have expired")
	}
	if limits.MaxMode != "" {
		if err := config.CheckMode(limits.MaxMode); err != nil {
			return err
		}
	}
	if limits.Profile != "" {
		return catalog.CheckProfile(limits.Profile)
	}
	return nil
}

// Identify returns a client as its token narrows the settings now.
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
		if token, err = t.Get(name); err == nil {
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
		Workspaces:    narrow(settings.Workspaces, token.Workspaces),
		Bounds:        token.Workspaces,
		Things:        map[tool.ThingKind][]string{tool.Server: token.Servers},
	}, nil
}

// narrow returns the parts of the workspaces that lie within bounds, if there
// are any bounds.
func narrow(workspaces []control.Workspace, bounds []string) []control.Workspace {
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
		if around := tool.WorkspaceOf(workspaces, bound); around.Path != "" {
			narrowed = append(narrowed, control.Workspace{Path: bound, ReadOnly: around.ReadOnly})
		}
	}
	return narrowed
}
