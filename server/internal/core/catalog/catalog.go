// Package catalog holds the tools, says which of them a profile lists and
// allows, and finds them by search.
package catalog

import (
	"maps"
	"slices"
	"sync"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// DefaultProfile lists the core tools and reaches the rest by search.
const DefaultProfile = "core"

// profiles gives the domains that each profile allows beside meta. Nil is all.
var profiles = map[string][]tool.Domain{
	DefaultProfile: nil,
	"full":         nil,
	"minimal":      {tool.Files, tool.Recovery},
	"coding": {
		tool.Files, tool.Shell, tool.Jobs, tool.System, tool.Code, tool.Verify, tool.Git, tool.Memory,
		tool.Recovery, tool.Workflows, tool.Agent,
	},
	"git":        {tool.Files, tool.Git, tool.Verify, tool.Recovery, tool.Workflows},
	"testing":    {tool.Files, tool.Shell, tool.Jobs, tool.Code, tool.Verify, tool.Recovery, tool.Workflows},
	"desktop":    {tool.Desktop, tool.System, tool.Recovery, tool.Workflows},
	"browser":    {tool.Browser, tool.Recovery, tool.Workflows},
	"operations": {tool.Shell, tool.Jobs, tool.System, tool.Recovery, tool.Workflows},
}

// CheckProfile reports a profile that is not one.
func CheckProfile(profile string) error {
	if _, ok := profiles[profile]; !ok {
		return fault.Errorf(fault.InvalidArgument, "the profile must be one of %v, not %q", slices.Sorted(maps.Keys(profiles)), profile)
	}
	return nil
}

// Allows reports whether a client may use a domain. A token's profile only
// narrows the server's.
func Allows(client tool.Client, domain tool.Domain) bool {
	return domain == tool.Meta || client.User || !slices.ContainsFunc([]string{client.Profile, client.ServerProfile}, func(profile string) bool {
		domains, known := profiles[profile]
		return !known || domains != nil && !slices.Contains(domains, domain)
	})
}

// Lists reports whether tools/list shows a tool to a client.
func Lists(client tool.Client, t *tool.Tool) bool {
	return Allows(client, t.Domain) && (t.Core || client.Profile != DefaultProfile)
}

// Catalog holds the built-in tools, which are added at start-up, and those of
// upstream servers, which come and go. It is safe for concurrent use.
type Catalog struct {
	// WhyMissing, if set at start-up, may explain a "server:tool" that is not here.
	WhyMissing func(name string) error

	mu       sync.Mutex
	tools    []*tool.Tool
	upstream map[string][]*tool.Tool
	contents *contents // nil after a change
}

// New makes an empty Catalog.
func New() *Catalog { return &Catalog{upstream: map[string][]*tool.Tool{}} }

// Add adds built-in tools. It panics at a name that is taken.
func (c *Catalog) Add(tools ...*tool.Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range tools {
		if slices.ContainsFunc(c.tools, func(other *tool.Tool) bool { return other.Name == t.Name }) {
			panic("catalog: two tools are named " + t.Name)
		}
		c.tools, c.contents = append(c.tools, t), nil
	}
}

// All returns every built-in tool, in the order of adding.
func (c *Catalog) All() []*tool.Tool { return c.tools }

// Named returns a tool whatever the profile, or nil.
func (c *Catalog) Named(name string) *tool.Tool { return c.current().byName[name] }

// Reachable returns the tools that a client may call.
func (c *Catalog) Reachable(client tool.Client) []*tool.Tool {
	return slices.DeleteFunc(slices.Clone(c.current().tools), func(t *tool.Tool) bool { return !reaches(client, t) })
}

// Lookup returns a tool that a client may call.
func (c *Catalog) Lookup(client tool.Client, name string) (*tool.Tool, error) {
	server, upstream := ServerOf(name)
	if upstream && !AllowsServer(client, server) {
		return nil, fault.Errorf(fault.Denied, "the token or the profile of %s does not allow the server %.64q", client.Name, server)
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
		return nil, fault.Errorf(fault.NotFound, "unknown tool %.60q; the nearest is %q", name, tool.Nearest(name, names)).
			WithHint("retrieve_tools finds a tool by what it does.")
	}
	if !Allows(client, t.Domain) {
		return nil, fault.Errorf(fault.Denied, "%s is a %s tool, which the profile of %s does not allow", name, t.Domain, client.Name)
	}
	return t, nil
}

// Search returns up to limit reachable tools for a query, the best first.
func (c *Catalog) Search(client tool.Client, query string, limit int) []*tool.Tool {
	return c.SearchAmong(query, limit, func(t *tool.Tool) bool { return reaches(client, t) })
}

// SearchAmong is Search among the tools that wanted picks.
func (c *Catalog) SearchAmong(query string, limit int, wanted func(*tool.Tool) bool) []*tool.Tool {
	return c.current().index().search(query, limit, wanted)
}
