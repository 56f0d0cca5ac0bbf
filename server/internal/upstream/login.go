package upstream

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// BeginLogin starts a login to a server, and returns the page that the user is to open.
func (h *Hub) BeginLogin(ctx context.Context, name string) (control.ServerLogin, error) {
	s, err := h.find(name)
	if err != nil {
		return control.ServerLogin{}, err
	}
	if s.URL == "" {
		return control.ServerLogin{}, fault.Errorf(fault.InvalidArgument,
			"%s is a program, and only a server with a url has a login", name)
	}
	page, err := s.account.BeginLogin(ctx, s.ctx, func(ctx context.Context, showPage func(string)) error {
		if err := s.logIn(ctx, showPage); err != nil {
			return fault.Errorf(fault.Unavailable, "the login to %s failed: %s", name, s.explain(err))
		}
		s.log.Info("the user logged in")
		h.restart(name)
		return nil
	})
	return control.ServerLogin{URL: page}, err
}

func (s *server) logIn(ctx context.Context, showPage func(string)) error {
	entry, secrets, err := s.hub.resolve(s.ServerEntry)
	if err != nil {
		return err
	}
	s.log.hide(secrets)
	network := s.hub.newTransport()
	defer network.CloseIdleConnections()
	return s.account.Authorize(ctx, entry, network, showPage)
}

// AwaitLogin waits for the end of the last login to a server.
func (h *Hub) AwaitLogin(ctx context.Context, name string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	login := s.account.LastLogin()
	if login == nil {
		return fault.Errorf(fault.NotFound, "no login to %s has been begun", name)
	}
	return login.Wait(ctx)
}

// Logout forgets a server's login, and connects again without it.
func (h *Hub) Logout(_ context.Context, name string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	err = s.account.LogOut()
	h.restart(name)
	return err
}
