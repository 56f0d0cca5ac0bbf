// Package desktop is the desktop domain: the tools that see and drive the
// user's apps.
package desktop

import (
	"slices"
	"sync"

	"deskhand/desktop"
	"deskhand/desktop/outline"
	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
)

// Domain holds what the tools remember between calls.
type Domain struct {
	desktop *desktop.Desktop

	mu       sync.Mutex
	clients  map[string]*memory
	launched []proc.ID
}

// memory is what one client's refs and screenshot ids stand for.
type memory struct {
	refs  outline.Refs
	shots []shot // under Domain.mu
}

// New makes the domain.
func New(desk *desktop.Desktop) *Domain {
	return &Domain{desktop: desk, clients: map[string]*memory{}}
}

func (d *Domain) memoryOf(call tool.Call) *memory {
	d.mu.Lock()
	defer d.mu.Unlock()
	name := call.Client().Name
	if d.clients[name] == nil {
		d.clients[name] = new(memory)
	}
	return d.clients[name]
}

func spec(name string, risk control.Permission, keywords, description string) tool.Spec {
	return tool.Spec{Name: name, Domain: tool.Desktop, Risk: risk, Keywords: keywords, Description: description}
}

func core(spec tool.Spec) tool.Spec {
	spec.Core = true
	return spec
}

// Tools returns those that the platform can offer.
func (d *Domain) Tools() []*tool.Tool {
	tools := slices.Concat([]*tool.Tool{d.screenshotTool()}, d.mouseTools(), d.keyboardTools(), d.windowTools(), []*tool.Tool{d.launchTool()}, d.clipboardTools())
	if desktop.HasControls {
		tools = slices.Concat(tools, d.readingTools(), d.actingTools())
	}
	return tools
}
