package browser

import (
	"context"
	"path/filepath"

	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/run/browser"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "browser",
	Access: catalog.Access{Profiles: []string{catalog.Browser}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	pool := browser.NewPool(browser.Options{
		Dir:       filepath.Join(s.Home, "browser"),
		Program:   func() string { return s.Config.Current().Browser },
		IsOwnPort: s.Ports.IsOwn,
		Sandboxes: s.Runner.Sandboxes,
	})
	pool.Sweep()
	return domain.Parts{Tools: tools(pool, s.Runner.Sandboxes), Close: pool.Close}, nil
}
