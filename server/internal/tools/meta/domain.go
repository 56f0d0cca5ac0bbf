// Package meta holds the tools that are about Deskhand and its other tools.
package meta

import (
	"context"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/tools/meta/script"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "meta",
	Access: catalog.Access{Gateway: true},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	ts := toolset{s}
	scripts := script.Tool(script.Services{
		Gate:         s.Gate,
		Runner:       s.Runner,
		Journal:      s.Journal,
		ConfigPath:   s.Config.Path(),
		Enabled:      func() bool { return s.Config.Current().CodeExecution },
		ApprovalWait: func() time.Duration { return s.Config.Current().ApprovalWait },
	})
	return domain.Parts{
		Tools: []*tool.Tool{
			ts.serverHealth(), ts.retrieveTools(),
			callTool(control.Read), callTool(control.Write), callTool(control.Destructive),
			ts.readResult(), ts.approvalWait(), batch(), ts.discoverToolDomains(), ts.recommendTools(), scripts,
		},
		// A script that goes on as a job must make no calls while Deskhand is stopped.
		Stop: s.Runner.Jobs.Interrupt,
	}, nil
}

type toolset struct{ *domain.Services }
