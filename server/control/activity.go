package control

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Activity is the record of one call. It holds no file content or output.
type Activity struct {
	ID        int64     `json:"id"`
	Time      time.Time `json:"time"`
	RequestID string    `json:"request_id"`
	Client    string    `json:"client"`
	Tool      string    `json:"tool"`
	Summary   string    `json:"summary,omitempty"`
	Targets   []string  `json:"targets,omitempty"`
	Command   string    `json:"command,omitempty"` // redacted
	// Decision is allow, deny or pending; empty if the call failed before one.
	Decision string `json:"decision,omitempty"`
	// DecidedBy is mode, grant, token, rule, user or timeout.
	DecidedBy  string `json:"decided_by,omitempty"`
	DurationMS int64  `json:"duration_ms"`
	// Status is "ok" or the code of the call's error.
	Status      string `json:"status"`
	OperationID string `json:"operation_id,omitempty"`
	// Undoable says that the operation changed files and is not undone yet.
	Undoable bool `json:"undoable,omitempty"`
}

// ActivityFilter selects activity. An empty member selects everything.
type ActivityFilter struct {
	Client string
	Tool   string
	Status string
	Since  time.Time
	Before int64 // only rows with a lower ID: the next page
	Limit  int   // 0 means 100
}

// Activity lists calls, newest first.
func (c *Client) Activity(ctx context.Context, filter ActivityFilter) ([]Activity, error) {
	query := url.Values{
		"client": {filter.Client},
		"tool":   {filter.Tool},
		"status": {filter.Status},
		"before": {strconv.FormatInt(filter.Before, 10)},
		"limit":  {strconv.Itoa(filter.Limit)},
	}
	if !filter.Since.IsZero() {
		query.Set("since", filter.Since.Format(time.RFC3339Nano))
	}
	return fetch[[]Activity](ctx, c, http.MethodGet, "/activity?"+query.Encode(), nil)
}

// Logs returns the last lines of the log, oldest first.
func (c *Client) Logs(ctx context.Context, lines int) ([]string, error) {
	return fetch[[]string](ctx, c, http.MethodGet, "/logs?lines="+strconv.Itoa(lines), nil)
}
