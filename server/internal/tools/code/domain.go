package code

import (
	"context"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/run/langserver"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "code",
	Access: catalog.Access{Profiles: []string{catalog.Coding, catalog.Testing}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	configured := func() map[string][]string { return s.Config.Current().LanguageServers }
	servers := langserver.NewPool(s.CodeIndex, s.Runner.Sandboxes, configured)
	return domain.Parts{Tools: tools(s.CodeIndex, servers), Close: servers.Close}, nil
}
