package upstream

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/internal/upstream/auth"
)

// current returns a link that has just answered, with the tools that it
// listed. A link that has gone stale is replaced, which is safe since only a
// listing has been sent.
func (s *server) current(ctx context.Context) (*link, []*mcp.Tool, error) {
	for replaced := false; ; replaced = true {
		l, err := s.connect(ctx)
		if err != nil {
			return nil, nil, err
		}
		within := min(listWithin, s.callLimit)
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
	_, tools, err := s.current(ctx)
	if err == nil {
		s.see(tools)
	}
	return err
}

// listSoon follows a list_changed. However many come, one listing is under way.
func (s *server) listSoon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.again = s.relist
	if s.relist || s.plugin != nil {
		return
	}
	s.relist = true
	time.AfterFunc(listPause, func() {
		s.mu.Lock()
		s.again = false
		l := s.link
		s.mu.Unlock()
		if l != nil {
			if tools, err := l.list(s.ctx, listWithin); err == nil {
				s.see(tools)
			}
		}
		s.mu.Lock()
		again := s.again || s.attempt != nil
		s.relist = false
		s.mu.Unlock()
		if again {
			s.listSoon()
		}
	})
}
