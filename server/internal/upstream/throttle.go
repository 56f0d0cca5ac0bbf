package upstream

import (
	"bytes"
	"io"
	"time"

	"golang.org/x/time/rate"
)

// pace slows the reading of a server that prints too much, so that the others still get
// the processor. Each line counts as extra bytes, for the cost of parsing it.
type pace struct{ limit *rate.Limiter }

func newPace() pace {
	const bytesPerSecond, burst = 16 << 20, 4 * maxMessage
	return pace{rate.NewLimiter(bytesPerSecond, burst)}
}

func (p pace) pay(data []byte) {
	const lineCost = 500
	p.charge(len(data) + lineCost*bytes.Count(data, []byte("\n")))
}

func (p pace) charge(cost int) {
	reservation := p.limit.ReserveN(time.Now(), min(cost, p.limit.Burst()))
	time.Sleep(reservation.Delay())
}

type pacedReader struct {
	io.Reader
	pace pace
}

func (r pacedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.pace.pay(p[:n])
	return n, err
}
