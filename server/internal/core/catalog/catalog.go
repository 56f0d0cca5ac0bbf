// Package catalog holds the tools, says which of them a profile lists and
// allows, and finds them by search.
package catalog

import (
	"slices"
	"sync"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/opstate"
)

// Catalog holds the built-in tools, which are added at start-up, and those of
// upstream servers, which come and go. It is safe for concurrent use.
type Catalog struct {
	// WhyMissing, if set at start-up, may explain a "server:tool" that is not here.
	WhyMissing func(name string) error

	access map[tool.Domain]Access

	mu       sync.Mutex
	tools    []*tool.Tool
	upstream map[string][]*tool.Tool
	snapshot *snapshot // nil after a change
}

// New makes an empty Catalog.
func New() *Catalog {
	return &Catalog{access: map[tool.Domain]Access{}, upstream: map[string][]*tool.Tool{}}
}

// Add adds a domain with its tools, before any call is made. It panics at a name that is taken.
func (c *Catalog) Add(domain tool.Domain, access Access, tools ...*tool.Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, taken := c.access[domain]; taken {
		panic("catalog: two domains are named " + domain)
	}
	c.access[domain] = access
	for _, declared := range tools {
		if slices.ContainsFunc(c.tools, func(other *tool.Tool) bool { return other.Name == declared.Name }) {
			panic("catalog: two tools are named " + declared.Name)
		}
		added := *declared // a declaration may be shared by several catalogs
		added.Domain = domain
		c.tools = append(c.tools, &added)
	}
	c.snapshot = nil
}

// All returns every built-in tool, in the order of adding.
func (c *Catalog) All() []*tool.Tool { return c.tools }

// Named returns a tool whatever the profile, or nil.
func (c *Catalog) Named(name string) *tool.Tool { return c.current().byName[name] }

// Reachable returns the tools that a client may call.
func (c *Catalog) Reachable(client tool.Client) []*tool.Tool {
	tools := slices.Clone(c.current().tools)
	return slices.DeleteFunc(tools, func(t *tool.Tool) bool { return !c.reaches(client, t) })
}

// Lookup returns a tool that a client may call.
func (c *Catalog) Lookup(client tool.Client, name string) (*tool.Tool, error) {
	server, upstream := ServerOf(name)
	if upstream && !c.AllowsServer(client, server) {
		return nil, fault.Errorf(fault.Denied, "the token or the profile of %s does not allow the server %.64q",
			client.Name, server)
	}
	t := c.Named(name)
	if t == nil && upstream && c.WhyMissing != nil {
		if err := c.WhyMissing(name); err != nil {
			return nil, err
		}
		t = c.Named(name) // the server may just have been enabled
	}
	if t == nil {
		var names []string
		for _, t := range c.Reachable(client) {
			names = append(names, t.Name)
		}
		return nil, fault.Errorf(fault.NotFound, "unknown tool %.60q; the nearest is %q",
			name, tool.Nearest(name, names)).
			WithHint("retrieve_tools finds a tool by what it does.")
	}
	if !c.Allows(client, t.Domain) {
		return nil, fault.Errorf(fault.Denied, "%s is a %s tool, which the profile of %s does not allow",
			name, t.Domain, client.Name)
	}
	return t, nil
}

// Search returns up to limit reachable tools for a query, the best first.
func (c *Catalog) Search(client tool.Client, query string, limit int) []*tool.Tool {
	return c.SearchAmong(query, limit, func(t *tool.Tool) bool { return c.reaches(client, t) })
}

// SearchAmong is Search among the tools that wanted picks.
func (c *Catalog) SearchAmong(query string, limit int, wanted func(*tool.Tool) bool) []*tool.Tool {
	return c.current().index().search(query, limit, wanted)
}

// AfterCrash has a tool find out whether its interrupted call took effect.
func (c *Catalog) AfterCrash(step opstate.Interrupted) (opstate.State, string) {
	if t := c.Named(step.Tool); t != nil && t.AfterCrash != nil {
		return t.AfterCrash(step)
	}
	return opstate.Uncertain, "Nothing that is kept shows whether it took effect."
}
