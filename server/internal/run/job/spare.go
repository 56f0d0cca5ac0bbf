package job

import (
	"time"

	"deskhand/server/worker"
)

// takeWorker gives the spare, which is kept only while commands are coming:
// it saves each a program's start, and costs as much memory as an idle server.
func (s *Service) takeWorker() (*worker.Link, error) {
	link := s.spare
	s.spare = nil
	// A quick command gives its worker back before a new one is worth starting.
	s.later(100*time.Millisecond, s.warmSpare)
	if link != nil {
		if link.ID.Alive() {
			return link, nil
		}
		link.Close()
	}
	return worker.Spawn()
}

func (s *Service) warmSpare() {
	if s.spare != nil {
		return
	}
	link, err := worker.Spawn()
	if err != nil {
		s.options.Log.Warn("no spare worker could be started", "error", err)
		return
	}
	s.release(link)
}

// release takes back a worker that has nothing to do.
func (s *Service) release(link *worker.Link) {
	if s.spare != nil || s.life.Err() != nil {
		link.Close()
		return
	}
	s.spare = link
	if s.spareTimer != nil {
		s.spareTimer.Stop()
	}
	s.spareTimer = s.later(s.limits.spareTime, func() {
		if s.spare == link {
			s.spare = nil
			link.Close()
		}
	})
}
