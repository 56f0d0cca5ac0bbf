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
	clients map[string]*clientMemory
}

// clientMemory is what one client's refs and screenshot ids stand for.
type clientMemory struct {
	refs  outline.Refs
	shots []shot // under toolset.mu
}

func (ts *toolset) memoryOf(call tool.Call) *clientMemory {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	name := call.Client().Name
	if ts.clients[name] == nil {
		ts.clients[name] = new(clientMemory)
	}
	return ts.clients[name]
}

// tools returns those that the platform can offer.
func (ts *toolset) tools() []*tool.Tool {
	tools := slices.Concat([]*tool.Tool{ts.screenshotTool()}, ts.mouseTools(), ts.keyboardTools(), ts.windowTools(),
		[]*tool.Tool{ts.launchTool()}, ts.clipboardTools())
	if desktop.HasControls {
		tools = slices.Concat(tools, ts.readingTools(), ts.actingTools())
	}
	return tools
}
