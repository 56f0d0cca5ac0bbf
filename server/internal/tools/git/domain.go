package git

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "git",
	Access: catalog.Access{Profiles: []string{catalog.Coding, catalog.Git}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	return domain.Parts{Tools: tools(s.Runner)}, nil
}
