package shell

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name: "shell",
	Access: catalog.Access{
		Profiles:      []string{catalog.Coding, catalog.Testing, catalog.Operations},
		GivesCommands: true,
	},
	Open: open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	sandboxes := s.Runner.Sandboxes
	return domain.Parts{
		Tools: tools(s.Runner), Start: sandboxes.Start, Prune: sandboxes.Prune, Revoke: sandboxes.Revoke,
	}, nil
}
