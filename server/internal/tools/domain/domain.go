// Package domain is how a group of tools plugs into the server. Each package
// beside this one declares one Domain, which server/domains.go lists.
package domain

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
)

// Domain is a group of tools with all that runs behind them.
type Domain struct {
	// Name is shown to clients, and is the name of its package.
	Name   tool.Domain
	Access catalog.Access
	// Open makes the domain's parts for one server. It does no slow work, since
	// every start waits for it.
	Open func(context.Context, *Services) (Parts, error)
}

// Parts are what an open domain gives the server. Each may be left out.
type Parts struct {
	Tools []*tool.Tool
	// Routes adds its routes to the operator's API.
	Routes func(*api.Mux)
	// Start runs once the MCP port is open, and Stop before it closes. The user
	// can stop and start Deskhand any number of times.
	Start, Stop func()
	// Close runs when the program ends.
	Close func() error
	// Prune drops the records that are past their limits. It runs hourly.
	Prune func(context.Context) error
	// Revoke ends what belongs to a client whose token has gone.
	Revoke func(ctx context.Context, client string) error
	// Trouble gives a problem that health is to report while the port is open.
	Trouble func() (_ control.Health, troubled bool)
	// Describe fills in the domain's members of the status.
	Describe func(*control.Status)
	// Webhook answers the webhooks on the panel port. Only one domain has it.
	Webhook http.HandlerFunc
}
