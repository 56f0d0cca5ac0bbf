package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/run/shells"
)

// waysOut lead to other processes, or hold the sockets of the desktop and of Deskhand.
var waysOut = []string{
	"/proc", "/sys", "/dev", "/run/user", "/run/dbus", "/tmp/.X11-unix", fmt.Sprint("/tmp/deskhand-", os.Getuid()),
}

// settleScopes resolves scopes, and refuses those that no plugin may have.
func (s *Store) settleScopes(scopes control.PluginScopes) (control.PluginScopes, error) {
	scopes.Read, scopes.Write = slices.Clone(scopes.Read), slices.Clone(scopes.Write)
	for _, paths := range [][]string{scopes.Read, scopes.Write} {
		for i, typed := range paths {
			var why string
			paths[i], why = s.settlePath(typed)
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

func (s *Store) settlePath(typed string) (path, whyNot string) {
	if fspath.IsNetwork(typed) {
		return "", "is on another computer"
	}
	path, err := config.ResolveWorkspace(typed)
	if err != nil {
		return "", "is not an absolute path, or holds your whole home or drive"
	}
	overlaps := func(other string) bool { return fspath.Within(other, path) || fspath.Within(path, other) }
	switch _, missing := os.Stat(path); {
	case fspath.Within(s.Home, path):
		return "", "is Deskhand's own state"
	case slices.ContainsFunc(waysOut, overlaps):
		return "", "would lead out of its confinement"
	case slices.ContainsFunc(s.Denied(), func(rule policy.DenyRule) bool { return rule.Matches(path) }):
		return "", "a deny rule covers"
	case missing != nil:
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

// inWords adds what the user reads before agreeing to a plugin.
func inWords(p control.Plugin) control.Plugin {
	p.Launch = shells.Display(append([]string{p.Command}, p.Args...))
	p.Notes = nil
	note := func(format string, args ...any) { p.Notes = append(p.Notes, fmt.Sprintf(format, args...)) }
	scope := func(verb, path string, writes bool) {
		switch {
		case policy.IsSecret(path):
			note("%s %s, which holds secrets.", verb, path)
		case writes && policy.RunsByItself(path):
			note("%s %s, which other programs run by themselves.", verb, path)
		default:
			note("%s %s", verb, path)
		}
	}
	for _, path := range p.Scopes.Read {
		scope("Reads", path, false)
	}
	for _, path := range p.Scopes.Write {
		scope("Reads and changes", path, true)
	}
	if len(p.Notes) == 0 {
		note("Reaches none of your files.")
	}
	switch {
	case p.Permissions.Network:
		note("Reaches the whole network, and every port of this computer.")
	case len(p.Scopes.Ports) > 0:
		note("Reaches these ports of this computer, and no other network: %s",
			strings.Trim(fmt.Sprint(p.Scopes.Ports), "[]"))
	default:
		note("Reaches no network.")
	}
	if p.Permissions.Data {
		note("Keeps a data folder of its own.")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		note("Variable %s=%s", name, p.Env[name])
	}
	note("Each call has a fresh process, for at most %d s.", cmp.Or(p.TimeoutSec, usualTimeoutSec))
	if p.Unconfined {
		note("Where it cannot be confined it runs with all your rights, whatever is said above.")
	}
	return p
}

// described adds the words, and how things stand on this computer.
func (s *Store) described(p control.Plugin) control.Plugin {
	if err := confine.Check(s.limits(p)); err != nil {
		p.WhyNotConfined = err.Error()
	}
	return inWords(p)
}
