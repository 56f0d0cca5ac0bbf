package catalog

import (
	"strings"

	"deskhand/server/internal/core/tool"
)

// SetUpstream replaces the tools of one server. tools/list never shows them.
func (c *Catalog) SetUpstream(server string, tools []*tool.Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.upstream[server] = tools
	if len(tools) == 0 {
		delete(c.upstream, server)
	}
	c.snapshot = nil
}

// ServerOf returns the server in an upstream tool's name.
func ServerOf(name string) (server string, upstream bool) {
	server, _, upstream = strings.Cut(name, ":")
	return server, upstream
}

// AllowsServer reports whether a client may use an upstream server.
func (c *Catalog) AllowsServer(client tool.Client, server string) bool {
	return c.Allows(client, tool.Upstream) && client.MayTouch(tool.Thing{Kind: tool.Server, Name: server})
}

func (c *Catalog) reaches(client tool.Client, t *tool.Tool) bool {
	if server, upstream := ServerOf(t.Name); upstream {
		return c.AllowsServer(client, server)
	}
	return c.Allows(client, t.Domain)
}
