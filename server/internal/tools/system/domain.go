package system

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "system",
	Access: catalog.Access{Profiles: []string{catalog.Coding, catalog.Desktop, catalog.Operations}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	return domain.Parts{Tools: tools(s.Runner.Jobs.IsWorker)}, nil
}
