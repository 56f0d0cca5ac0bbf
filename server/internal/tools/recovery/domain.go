package recovery

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name: "recovery",
	Access: catalog.Access{
		Profiles: []string{
			catalog.Minimal, catalog.Coding, catalog.Git, catalog.Testing, catalog.Desktop, catalog.Browser,
			catalog.Operations,
		},
	},
	Open: open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	describe := func(status *control.Status) { status.Notices = s.Notices.Count() }
	return domain.Parts{Tools: tools(s.Recovery), Describe: describe}, nil
}
