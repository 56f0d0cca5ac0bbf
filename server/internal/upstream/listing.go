package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/internal/upstream/auth"
)

// connectAndList returns a link that has just answered, with the tools that it
// listed. A link that has gone stale is replaced, which is safe since only a
// listing has been sent.
func (s *server) connectAndList(ctx context.Context) (*link, []*mcp.Tool, error) {
	for replaced := false; ; replaced = true {
		l, err := s.connect(ctx)
		if err != nil {
			return nil, nil, err
		}
		within := min(listTimeout, s.callLimit)
		if l.calls.Load() > 0 {
			within = s.callLimit // it may do one thing at a time
		}
		tools, err := l.list(ctx, within)
		switch {
		case err == nil || ctx.Err() != nil || errors.Is(err, auth.ErrRenewal):
			return l, tools, err
		case l.calls.Load() > 0 && l.ctx.Err() == nil && !errors.Is(err, mcp.ErrSessionMissing):
			return nil, nil, err // the calls under way may yet be answered
		}
		l.cancel(err)
		if replaced || errors.Is(err, auth.ErrNeedsLogin) {
			return nil, nil, err
		}
	}
}

// refresh asks the server for its tools.
func (s *server) refresh(ctx context.Context) error {
	if s.plugin != nil {
		_, err := s.connect(ctx)
		return err
	}
	_, tools, err := s.connectAndList(ctx)
	if err == nil {
		s.setListing(tools)
	}
	return err
}

// listSoon follows a list_changed. However many come, one listing is under way.
func (s *server) listSoon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listAgain = s.listingDue
	if s.listingDue || s.plugin != nil {
		return
	}
	s.listingDue = true
	time.AfterFunc(listPause, func() {
		s.mu.Lock()
		s.listAgain = false
		l := s.link
		s.mu.Unlock()
		if l != nil {
			if tools, err := l.list(s.ctx, listTimeout); err == nil {
				s.setListing(tools)
			}
		}
		s.mu.Lock()
		again := s.listAgain || s.attempt != nil
		s.listingDue = false
		s.mu.Unlock()
		if again {
			s.listSoon()
		}
	})
}
