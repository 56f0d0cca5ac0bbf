package catalog

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"deskhand/server/internal/core/tool"
)

// contents are all the tools at one moment.
type contents struct {
	tools  []*tool.Tool
	byName map[string]*tool.Tool
	index  func() *index
}

// SetUpstream replaces the tools of one server. tools/list never shows them.
func (c *Catalog) SetUpstream(server string, tools []*tool.Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.upstream[server] = tools
	if len(tools) == 0 {
		delete(c.upstream, server)
	}
	c.contents = nil
}

func (c *Catalog) current() *contents {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.contents == nil {
		all := &contents{tools: slices.Clone(c.tools), byName: map[string]*tool.Tool{}}
		for _, server := range slices.Sorted(maps.Keys(c.upstream)) {
			all.tools = append(all.tools, c.upstream[server]...)
		}
		for _, t := range all.tools {
			all.byName[t.Name] = t
		}
		all.index = sync.OnceValue(func() *index { return newIndex(all.tools) })
		c.contents = all
	}
	return c.contents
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
