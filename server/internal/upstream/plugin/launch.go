package plugin

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/shells"
	"deskhand/server/internal/upstream"
)

// forHub is a plugin as the upstream servers' hub takes it.
func (s *Store) forHub(p control.Plugin) upstream.Plugin {
	p = withNotes(p)
	return upstream.Plugin{
		Name: p.Name, Launch: p.Launch, Notes: p.Notes, Identity: p.SHA256,
		CallLimit: time.Duration(cmp.Or(p.TimeoutSec, defaultTimeoutSec)) * time.Second,
		Command:   func(ctx context.Context) (proc.Command, error) { return s.command(ctx, p) },
		Remove:    func(context.Context) error { return s.Remove(p.Name) },
	}
}

// command is the child for one call. Clients read its errors, so none quotes the plugin.
func (s *Store) command(ctx context.Context, p control.Plugin) (proc.Command, error) {
	const again = "The user can install it again, with `deskhand plugin install`."
	found, err := readTree(ctx, s.filesOf(p), "")
	if ctx.Err() != nil {
		return proc.Command{}, ctx.Err()
	}
	if err != nil || found.sha256 != p.SHA256 {
		return proc.Command{}, fault.Errorf(fault.Denied,
			"the plugin has changed since it was installed, so it does not start").WithHint(again)
	}
	// A link put in a scope's place must not lead the plugin elsewhere.
	now, err := s.resolveScopes(p.Scopes)
	unmoved := slices.Equal(now.Read, p.Scopes.Read) && slices.Equal(now.Write, p.Scopes.Write)
	if err != nil || !unmoved {
		return proc.Command{}, fault.Errorf(fault.Denied,
			"one of the plugin's scopes is gone, has moved, or is no longer allowed").WithHint(again)
	}
	limits := s.limits(p)
	cannotConfine := confine.Check(limits)
	if cannotConfine != nil && !p.Unconfined {
		return proc.Command{}, fault.Errorf(fault.Denied, "the plugin does not run, since %v", cannotConfine).
			WithHint("The user can let it run with all their rights: `deskhand plugin unconfined %s on`.", p.Name)
	}
	if p.Permissions.Data {
		if err := os.MkdirAll(s.dataOf(p.Name), 0o700); err != nil {
			return proc.Command{}, err
		}
	}
	env := s.envOf(p, cannotConfine == nil)
	run, err := shells.Place{Dir: s.filesOf(p), Env: env}.Program(p.Command, p.Args)
	if err != nil {
		return proc.Command{}, fault.Errorf(fault.NotFound, "the plugin's command is not installed, or cannot be run")
	}
	run.Command.Env = env.List()
	if cannotConfine != nil {
		return run.Command, nil
	}
	return confine.Wrap(run.Command, limits)
}

func (s *Store) envOf(p control.Plugin, confined bool) proc.Env {
	user := proc.UserEnv()
	// Python's caches would change the plugin's folder.
	variables := []string{"PYTHONDONTWRITEBYTECODE=1", "DESKHAND_PLUGIN_DIR=" + s.filesOf(p)}
	if p.Permissions.Data {
		variables = append(variables, "DESKHAND_PLUGIN_DATA="+s.dataOf(p.Name))
	}
	for _, name := range []string{"HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"} {
		if value := user.Get(name); value != "" && !confined {
			variables = append(variables, name+"="+value)
		}
	}
	for name, value := range p.Env {
		variables = append(variables, name+"="+value)
	}
	return confine.Env(user).With(variables)
}
