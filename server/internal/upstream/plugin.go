// Package upstream puts the user's other MCP servers behind the gate. It keeps
// them connected, holds their tools back until the user has approved them, and
// turns the approved ones into tools of the catalog.
package upstream

import (
	"context"
	"strings"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/host/process/proc"
)

// Plugin is a stdio server that is not in the config. Each listing of its
// tools, and each call, has a child of its own.
type Plugin struct {
	Name string
	// Launch and Notes show the user what runs, and with which permissions.
	Launch string
	Notes  []string
	// Identity is its fingerprint. Another one is another server, whose tools
	// need approving again.
	Identity string
	// CallLimit ends a call and its child. Zero is ten minutes.
	CallLimit time.Duration
	// Command gives the child to start, with all of its environment, or
	// refuses. Clients read the refusal, so it quotes nothing of the plugin's.
	Command func(context.Context) (proc.Command, error)
	// Remove uninstalls it.
	Remove func(context.Context) error
}

// SetPlugins replaces the list of plugins. A server of the config keeps its name from one.
func (h *Hub) SetPlugins(plugins []Plugin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.plugins = plugins
	h.arrange()
}

// CheckFreeName reports a name that a new server or plugin cannot have.
func (h *Hub) CheckFreeName(name string) error {
	for _, s := range h.all() {
		if strings.EqualFold(s.Name, name) {
			return fault.Errorf(fault.AlreadyExists, "there is already a server named %s", s.Name).
				WithHint("Choose another name, or remove that one first.")
		}
	}
	return config.CheckServerName(name)
}
