package catalog

import (
	"maps"
	"slices"
	"sync"

	"deskhand/server/internal/core/tool"
)

// snapshot holds all the tools at one moment. It is rebuilt after each change.
type snapshot struct {
	tools  []*tool.Tool
	byName map[string]*tool.Tool
	index  func() *index
}

func (c *Catalog) current() *snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot == nil {
		all := &snapshot{tools: slices.Clone(c.tools), byName: map[string]*tool.Tool{}}
		for _, server := range slices.Sorted(maps.Keys(c.upstream)) {
			all.tools = append(all.tools, c.upstream[server]...)
		}
		for _, t := range all.tools {
			all.byName[t.Name] = t
		}
		all.index = sync.OnceValue(func() *index { return newIndex(all.tools) })
		c.snapshot = all
	}
	return c.snapshot
}
