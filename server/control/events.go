package control

import (
	"bufio"
	"context"
	"net/http"
	"strings"
)

// Event says that something has changed, and so what to fetch again. Events
// of one kind that follow each other quickly arrive as one.
type Event string

// The events.
const (
	EventStatus    Event = "status"
	EventApprovals Event = "approvals"
	EventActivity  Event = "activity"
	EventLog       Event = "log"
	EventJobs      Event = "jobs"
	EventRecovery  Event = "recovery"
	EventNotices   Event = "notices"
	// EventClients announces a change to the apps or the tokens, and a client's
	// first request in a while.
	EventClients Event = "clients"
	// EventServers announces a change to an upstream server, a plugin or their tools.
	EventServers Event = "servers"
	// EventShow asks the tray app to raise its window.
	EventShow Event = "show"
)

// Events subscribes to changes. Nothing that changes after it returns is
// missed. The channel closes when ctx ends or the server goes.
func (c *Client) Events(ctx context.Context) (<-chan Event, error) {
	response, err := c.do(ctx, http.MethodGet, "/events", nil) //nolint:bodyclose // the goroutine closes it
	if err != nil {
		return nil, err
	}
	events := make(chan Event)
	go func() {
		defer close(events)
		defer response.Body.Close()
		lines := bufio.NewScanner(response.Body)
		for lines.Scan() {
			name, ok := strings.CutPrefix(lines.Text(), "event: ")
			if !ok {
				continue
			}
			select {
			case events <- Event(name):
			case <-ctx.Done():
				return
			}
		}
	}()
	return events, nil
}
