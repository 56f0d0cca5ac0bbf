// Package meta holds the tools that are about Deskhand and its other tools.
package meta

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/results"
)

// Services are what the tools work with.
type Services struct {
	Catalog *catalog.Catalog
	Results *results.Store
	// Resume returns the call that a client's approval was about.
	Resume func(client, approvalID string) (tool.Request, error)
	Status func(context.Context) control.Status
	// Shell names the default shell.
	Shell func() string
	// UndoBytes is the size of the before-images.
	UndoBytes func(context.Context) (int64, error)
}

// Tools returns the domain's tools.
func Tools(s Services) []*tool.Tool {
	return []*tool.Tool{
		s.serverHealth(), s.retrieveTools(),
		callTool(control.Read), callTool(control.Write), callTool(control.Destructive),
		s.readResult(), s.approvalWait(), batch(), s.discoverToolDomains(), s.recommendTools(),
	}
}
