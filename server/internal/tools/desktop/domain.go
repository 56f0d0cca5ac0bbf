package desktop

import (
	"context"

	"deskhand/desktop"
	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "desktop",
	Access: catalog.Access{Profiles: []string{catalog.Desktop}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	desk := desktop.New(desktop.Options{
		Asking:  func() bool { return len(s.Approvals.Open()) > 0 },
		Changed: s.Events.Announcer(control.EventStatus),
	})
	input := inputSwitch{s, desk}
	if !s.Private {
		watch := input.hotkeyWatcher()
		s.Config.OnChange(watch)
		go watch() // a display that hangs must not hold up the start
	}
	ts := &toolset{desktop: desk, clients: map[string]*clientMemory{}}
	return domain.Parts{
		Tools:    ts.tools(),
		Routes:   input.routes,
		Describe: func(status *control.Status) { status.Input = input.state() },
		Close: func() error {
			desk.Close()
			return nil
		},
	}, nil
}
