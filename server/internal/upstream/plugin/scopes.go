package plugin

import (
	"fmt"
	"os"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/process/confine"
)

// escapePaths lead to other processes, or hold the sockets of the desktop and of Deskhand.
var escapePaths = []string{
	"/proc", "/sys", "/dev", "/run/user", "/run/dbus", "/tmp/.X11-unix", fmt.Sprint("/tmp/deskhand-", os.Getuid()),
}

// resolveScopes resolves scopes, and refuses those that no plugin may have.
func (s *Store) resolveScopes(scopes control.PluginScopes) (control.PluginScopes, error) {
	scopes.Read, scopes.Write = slices.Clone(scopes.Read), slices.Clone(scopes.Write)
	for _, paths := range [][]string{scopes.Read, scopes.Write} {
		for i, typed := range paths {
			var why string
			paths[i], why = s.resolvePath(typed)
			if why != "" {
				return scopes, fault.Errorf(fault.InvalidArgument, "the plugin asks for %.200q, which %s", typed, why)
			}
		}
	}
	if index := slices.IndexFunc(scopes.Ports, s.IsOwnPort); index >= 0 {
		return scopes, fault.Errorf(fault.InvalidArgument, "the plugin asks for the port %d, which is Deskhand's own",
			scopes.Ports[index])
	}
	return scopes, nil
}

func (s *Store) resolvePath(typed string) (path, whyNot string) {
	if fspath.IsNetwork(typed) {
		return "", "is on another computer"
	}
	path, err := config.ResolveWorkspace(typed)
	if err != nil {
		return "", "is not an absolute path, or holds your whole home or drive"
	}
	overlaps := func(other string) bool { return fspath.Within(other, path) || fspath.Within(path, other) }
	_, statErr := os.Stat(path)
	switch {
	case fspath.Within(s.Home, path):
		return "", "is Deskhand's own state"
	case slices.ContainsFunc(escapePaths, overlaps):
		return "", "would lead out of its confinement"
	case slices.ContainsFunc(s.Denied(), func(rule policy.DenyRule) bool { return rule.Matches(path) }):
		return "", "a deny rule covers"
	case statErr != nil:
		return "", "does not exist"
	}
	return path, ""
}

// limits are what a plugin is confined to.
func (s *Store) limits(p control.Plugin) confine.Limits {
	limits := confine.Limits{
		Read: append([]string{s.filesOf(p)}, p.Scopes.Read...), Write: slices.Clone(p.Scopes.Write),
		Hide: []string{s.Home}, Ports: p.Scopes.Ports, Network: p.Permissions.Network,
	}
	if p.Permissions.Data {
		limits.Write = append(limits.Write, s.dataOf(p.Name))
	}
	return limits
}
