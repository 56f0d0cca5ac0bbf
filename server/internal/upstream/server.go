package upstream

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/backoff"
	"deskhand/server/internal/upstream/auth"
)

const (
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
	// A connection that has lasted this long starts the retries afresh.
	stableAfter = time.Minute
	// listPause lets one listing answer a burst of list_changed notifications.
	listPause         = 100 * time.Millisecond
	maxPluginChildren = 8
)

var errStopped = unsent("it has been stopped", nil)

// server is one run of a source, through any number of connections.
type server struct {
	source
	*durableParts
	hub *Hub
	// ctx ends at close.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup
	// pluginSlots bounds the children of a plugin.
	pluginSlots chan struct{}

	mu sync.Mutex
	// predecessor is the work of the run before, which may hold a port or a lock.
	predecessor *sync.WaitGroup
	link        *link
	attempt     *attempt
	failure     error
	failures    int
	retry       *time.Timer
	// listingDue is set while a listing is due or under way.
	listingDue bool
	// listAgain asks for one more listing after that one.
	listAgain bool
	// listed are its tools by name, as last seen. It is nil until then, and never changed.
	listed map[string]definition
}

// attempt is a connection in the making, for all who wait for one.
type attempt struct {
	done chan struct{}
	link *link
	err  error
}

// beginWork counts work that Close waits for, unless the server is closed.
func (s *server) beginWork() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.hub.running.Add(1)
	s.work.Add(1)
	return true
}

func (s *server) endWork() {
	s.work.Done()
	s.hub.running.Done()
}

func (s *server) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	if s.retry != nil {
		s.retry.Stop()
	}
	s.hub.services.Catalog.SetUpstream(s.Name, nil)
}

// connectInBackground connects in the background, once the hub has been started.
func (s *server) connectInBackground() {
	if s.hub.started.Load() {
		s.linkOrAttempt()
	}
}

// linkOrAttempt returns the link, or else an attempt at one.
func (s *server) linkOrAttempt() (*link, *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil && s.link.ctx.Err() == nil {
		return s.link, nil
	}
	if s.attempt == nil {
		a := &attempt{done: make(chan struct{}), err: errStopped}
		if s.ctx.Err() != nil || s.Disabled {
			close(a.done)
			return nil, a
		}
		s.attempt = a
		predecessor, last := s.predecessor, s.link
		s.predecessor, s.link = nil, nil
		s.hub.running.Go(func() {
			if predecessor != nil {
				predecessor.Wait()
			}
			if last != nil {
				<-last.gone
			}
			s.runAttempt(a)
		})
		s.hub.services.OnChange()
	}
	return nil, s.attempt
}

func (s *server) runAttempt(a *attempt) {
	defer close(a.done)
	var tools []*mcp.Tool
	a.link, a.err = s.open(s.ctx)
	if a.err == nil {
		tools, a.err = a.link.list(s.ctx, min(handshakeTimeout, s.callLimit))
		if a.err == nil {
			s.setListing(tools)
		}
		if a.err != nil || s.plugin != nil {
			a.link.cancel(a.err)
			<-a.link.gone
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.hub.services.OnChange()
	s.attempt, s.failure = nil, nil
	if a.err != nil {
		s.fail(a.err)
		return
	}
	if s.plugin != nil {
		return
	}
	s.link = a.link
	s.log.Info("connected", "protocol", a.link.session.InitializeResult().ProtocolVersion, "tools", len(tools))
	began := time.Now()
	context.AfterFunc(a.link.ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.hub.services.OnChange()
		if time.Since(began) > stableAfter {
			s.failures = 0
		}
		if s.link == a.link {
			s.fail(context.Cause(a.link.ctx))
		}
	})
}

// fail notes why there is no connection, and plans the next try. s.mu is held.
func (s *server) fail(err error) {
	if s.ctx.Err() != nil {
		return
	}
	s.failure = err
	s.log.Error("there is no connection", "error", err)
	if s.retry != nil {
		s.retry.Stop()
	}
	if s.plugin == nil && !errors.Is(err, auth.ErrNeedsLogin) {
		s.retry = time.AfterFunc(retryPause(s.failures), s.connectInBackground)
		s.failures++
	}
}

// retryPause adds a random part, so that servers that failed together do not retry together.
func retryPause(failures int) time.Duration {
	wait := backoff.Doubling{First: firstRetry, Longest: longestRetry}.Pause(failures)
	return wait + rand.N(wait/4)
}

// connect returns the link, and makes one at once if there is none, whatever the backoff.
func (s *server) connect(ctx context.Context) (*link, error) {
	l, a := s.linkOrAttempt()
	if a == nil {
		return l, nil
	}
	select {
	case <-a.done:
		return a.link, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
