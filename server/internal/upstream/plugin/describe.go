package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/run/shells"
)

// withNotes adds what the user reads before agreeing to a plugin.
func withNotes(p control.Plugin) control.Plugin {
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
	note("Each call has a fresh process, for at most %d s.", cmp.Or(p.TimeoutSec, defaultTimeoutSec))
	if p.Unconfined {
		note("Where it cannot be confined it runs with all your rights, whatever is said above.")
	}
	return p
}

// described adds the notes for the user, and why this computer cannot confine the plugin, if it cannot.
func (s *Store) described(p control.Plugin) control.Plugin {
	if err := confine.Check(s.limits(p)); err != nil {
		p.WhyNotConfined = err.Error()
	}
	return withNotes(p)
}
