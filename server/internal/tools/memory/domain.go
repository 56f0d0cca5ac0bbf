package memory

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/state/notes"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "memory",
	Access: catalog.Access{Profiles: []string{catalog.Coding}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	store := notes.New(s.DB)
	return domain.Parts{Tools: tools(store), Routes: toolset{store}.routes}, nil
}
