package upstream

import (
	"bytes"
	"io"
	"time"

	"golang.org/x/time/rate"
)

// throttle slows the reading of a server that prints too much, so that the others still get
// the processor. Each line counts as extra bytes, for the cost of parsing it.
type throttle struct{ limit *rate.Limiter }

func newThrottle() throttle {
	const bytesPerSecond, burst = 16 << 20, 4 * maxMessage
	return throttle{rate.NewLimiter(bytesPerSecond, burst)}
}

func (t throttle) waitFor(data []byte) {
	const lineCost = 500
	t.waitForBytes(len(data) + lineCost*bytes.Count(data, []byte("\n")))
}

func (t throttle) waitForBytes(cost int) {
	reservation := t.limit.ReserveN(time.Now(), min(cost, t.limit.Burst()))
	time.Sleep(reservation.Delay())
}

type throttledReader struct {
	io.Reader
	throttle throttle
}

func (r throttledReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.throttle.waitFor(p[:n])
	return n, err
}
