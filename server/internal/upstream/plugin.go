package upstream

import (
	"context"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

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

// SetPlugins replaces the list of plugins. Where a server of the config has the same name, the server wins.
func (h *Hub) SetPlugins(plugins []Plugin) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.plugins = plugins
	h.syncServers()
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

// startPlugin starts a plugin's child for one call.
func (s *server) startPlugin(ctx context.Context) (_ *link, _ []*mcp.Tool, release func(), _ error) {
	select {
	case s.pluginSlots <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, nil, ctx.Err()
	}
	life, end := context.WithCancel(s.ctx)
	stop := context.AfterFunc(ctx, end)
	l, err := s.open(life)
	release = func() {
		end()
		if l != nil {
			<-l.gone
		}
		<-s.pluginSlots
	}
	var tools []*mcp.Tool
	if err == nil {
		tools, err = l.list(life, min(listTimeout, s.callLimit))
	}
	callerWaits := stop()
	if !callerWaits {
		err = ctx.Err()
	} else {
		s.mu.Lock()
		s.failure = nil
		if err != nil {
			s.fail(err)
		}
		s.mu.Unlock()
		s.hub.services.OnChange()
	}
	if err != nil {
		release()
		return nil, nil, nil, err
	}
	return l, tools, release, nil
}
