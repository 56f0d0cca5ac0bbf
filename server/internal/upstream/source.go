package upstream

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/run/shells"
)

const defaultCallLimit = 10 * time.Minute

// source is where a server comes from: the config, or a plugin.
type source struct {
	description
	plugin *Plugin
}

// description is all that decides how a server runs. A change restarts it.
type description struct {
	control.ServerEntry
	launch string
	notes  []string
	// identity is what approvals are for.
	identity  string
	callLimit time.Duration
}

func entrySource(entry control.ServerEntry) source {
	timeout := time.Duration(entry.TimeoutSec) * time.Second
	d := description{ServerEntry: entry, callLimit: cmp.Or(timeout, defaultCallLimit)}
	d.launch, d.notes = Describe(entry)
	d.identity = fschange.Hash(fmt.Appendf(nil, "%q %q %q %q", entry.Command, entry.Args, entry.Cwd, entry.URL))
	return source{description: d}
}

func pluginSource(plugin Plugin, disabled bool) source {
	return source{plugin: &plugin, description: description{
		ServerEntry: control.ServerEntry{Name: plugin.Name, Type: control.ServerPlugin, Disabled: disabled},
		launch:      plugin.Launch,
		notes:       plugin.Notes,
		identity:    "plugin " + plugin.Identity,
		callLimit:   cmp.Or(plugin.CallLimit, defaultCallLimit),
	}}
}

func (s *server) kind() control.ServerKind {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.Command != "":
		return control.ServerStdio
	case s.link != nil:
		return s.link.kind
	}
	return cmp.Or(s.Type, control.ServerHTTP)
}

// Describe gives an entry's command or URL, and all else that decides what
// runs. Its secrets are shown as the references that stand for them.
func Describe(entry control.ServerEntry) (launch string, notes []string) {
	entry, hidden := seal(entry)
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	launch = entry.URL
	if entry.Command != "" {
		launch = shells.Display(append([]string{entry.Command}, entry.Args...))
	}
	if entry.Cwd != "" {
		note("In the folder %s", entry.Cwd)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Env)) {
		note("Variable %s=%s", name, entry.Env[name])
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Headers)) {
		note("Header %s: %s", name, entry.Headers[name])
	}
	if len(referencesOf(entry, true)) > 0 {
		note("Each ${keyring:…} stands for a secret, which is not shown.")
	}
	for _, key := range slices.Sorted(maps.Keys(hidden)) {
		// A shell or an interpreter could run it, unseen.
		if entry.Command != "" && !plainWord.MatchString(hidden[key]) {
			note("${keyring:%s} is no plain word: it has spaces or punctuation, as a command would.", key)
		}
	}
	for _, name := range referencesOf(entry, false) {
		note("It is given the value of your variable %s.", name)
	}
	if box := entry.Sandbox; box != nil {
		reach := "no network"
		if box.Network {
			reach = "the network"
		} else if len(box.Ports) > 0 {
			reach = fmt.Sprint("the local ports ", box.Ports)
		}
		list := func(paths []string) string { return cmp.Or(strings.Join(paths, ", "), "nothing") }
		note("Confined: beside its runtime it reads %s, writes %s, and reaches %s.",
			list(box.Read), list(box.Write), reach)
	}
	return launch, notes
}
