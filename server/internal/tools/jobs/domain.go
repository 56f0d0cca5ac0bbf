package jobs

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "jobs",
	Access: catalog.Access{Profiles: []string{catalog.Coding, catalog.Testing, catalog.Operations}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	return domain.Parts{Tools: tools(s.Runner), Routes: toolset{s.Runner}.routes}, nil
}
