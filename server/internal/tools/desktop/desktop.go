// Package desktop is the desktop domain: the tools that see and drive the
// user's apps.
package desktop

import (
	"slices"
	"sync"

	"deskhand/desktop"
	"deskhand/desktop/outline"
	"deskhand/server/internal/core/tool"
)

// toolset holds what the tools remember between calls.
type toolset struct {
	desktop *desktop.Desktop

	mu      sync.Mutex
	clients map[string]*memory
}

// memory is what one client's refs and screenshot ids stand for.
type memory struct {
	refs  outline.Refs
	shots []shot // under toolset.mu
}

func (d *toolset) memoryOf(call tool.Call) *memory {
	d.mu.Lock()
	defer d.mu.Unlock()
	name := call.Client().Name
	if d.clients[name] == nil {
		d.clients[name] = new(memory)
	}
	return d.clients[name]
}

// tools returns those that the platform can offer.
func (d *toolset) tools() []*tool.Tool {
	tools := slices.Concat([]*tool.Tool{d.screenshotTool()}, d.mouseTools(), d.keyboardTools(), d.windowTools(),
		[]*tool.Tool{d.launchTool()}, d.clipboardTools())
	if desktop.HasControls {
		tools = slices.Concat(tools, d.readingTools(), d.actingTools())
	}
	return tools
}
