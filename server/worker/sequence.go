package worker

// sequence runs functions in order without making the caller wait. Calls of
// add must not overlap.
type sequence struct{ last chan struct{} }

func (s *sequence) add(step func()) {
	previous := s.last
	done := make(chan struct{})
	s.last = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		step()
	}()
}
