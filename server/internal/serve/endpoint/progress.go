package endpoint

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	firstBeat = 100 * time.Millisecond
	beatEvery = 5 * time.Second
)

// progressSender shows a client that a slow call is alive: with progress if it asked
// for that, and else with a comment in the stream. A quick call sends neither.
type progressSender struct {
	send func(message string)

	mu      sync.Mutex
	timer   *time.Timer
	message string
	stopped bool
}

func newProgressSender(ctx context.Context, request *mcp.CallToolRequest, current *exchange) *progressSender {
	p := &progressSender{message: "Working", send: func(string) { current.keepAlive() }}
	if token := request.Params.GetProgressToken(); token != nil {
		var beats float64
		p.send = func(message string) {
			beats++
			// A client that has gone is noticed elsewhere.
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token,
				Progress:      beats,
				Message:       message,
			})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(firstBeat, func() { p.report("") })
	return p
}

// report sends a beat now. An empty message repeats the last.
func (p *progressSender) report(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	if message != "" {
		p.message = message
	}
	p.send(p.message)
	p.timer.Reset(beatEvery)
}

func (p *progressSender) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.timer.Stop()
}
