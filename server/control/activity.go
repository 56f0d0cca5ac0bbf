package control

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Severity grades the harm that a secret could do in the wrong hands.
type Severity string

// The severities.
const (
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Severities lists the severities, from the mildest.
var Severities = []Severity{Low, Medium, High, Critical}

// SensitiveData says that a kind of secret passed in a call. It never holds
// the secret.
type SensitiveData struct {
	// Kind is private_key, cloud_key, api_token, connection_string,
	// card_number, password, high_entropy or custom.
	Kind     string   `json:"kind"`
	Severity Severity `json:"severity"`
	In       string   `json:"in"` // arguments or reply
}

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
	// Sensitive lists the secrets that passed, worst first. Severity is the worst's.
	Sensitive []SensitiveData `json:"sensitive,omitempty"`
	Severity  Severity        `json:"severity,omitempty"`
}

// StatusFailed, in a filter, stands for every status but "ok".
const StatusFailed = "failed"

// ActivityFilter selects activity. An empty member selects everything.
type ActivityFilter struct {
	Client    string
	Tool      string
	Status    string
	RequestID string
	// Search is words that must all occur, in any case, in the client, tool,
	// summary, targets, command, status or ids.
	Search string
	// Severity selects the calls with a secret of at least this severity.
	Severity Severity
	// Changed selects the calls that have an operation.
	Changed      bool
	Since, Until time.Time
	Before       int64 // only rows with a lower ID: the next page
	After        int64 // only rows with a higher ID: what is new
	Offset       int   // skip so many rows
	Limit        int   // 0 means 100
}

func (f ActivityFilter) query() url.Values {
	query := url.Values{}
	setText := func(name, text string) {
		if text != "" {
			query.Set(name, text)
		}
	}
	setNumber := func(name string, number int64) {
		if number != 0 {
			query.Set(name, strconv.FormatInt(number, 10))
		}
	}
	setTime := func(name string, at time.Time) {
		if !at.IsZero() {
			query.Set(name, at.UTC().Format(time.RFC3339Nano))
		}
	}
	setText("client", f.Client)
	setText("tool", f.Tool)
	setText("status", f.Status)
	setText("request_id", f.RequestID)
	setText("search", f.Search)
	setText("severity", string(f.Severity))
	setNumber("before", f.Before)
	setNumber("after", f.After)
	setNumber("offset", int64(f.Offset))
	setNumber("limit", int64(f.Limit))
	setTime("since", f.Since)
	setTime("until", f.Until)
	if f.Changed {
		query.Set("changed", "true")
	}
	return query
}

// Tally counts the calls that share a client, a tool or a status.
type Tally struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
}

// ActivitySummary counts the calls that a filter selects.
type ActivitySummary struct {
	Calls     int `json:"calls"`
	Denied    int `json:"denied"`
	Failed    int `json:"failed"`    // neither ok, denied nor approval_pending
	Asked     int `json:"asked"`     // the user decided, or did not in time
	Changes   int `json:"changes"`   // have an operation
	Commands  int `json:"commands"`  // ran a command
	Sensitive int `json:"sensitive"` // carried a secret
	// The tallies are sorted from the most calls.
	Clients  []Tally `json:"clients"`
	Tools    []Tally `json:"tools"`
	Statuses []Tally `json:"statuses"`
}

// ExportFormat is a format of ExportActivity.
type ExportFormat string

// The formats.
const (
	JSONL ExportFormat = "jsonl"
	CSV   ExportFormat = "csv"
)

// Activity lists calls, newest first.
func (c *Client) Activity(ctx context.Context, filter ActivityFilter) ([]Activity, error) {
	return fetch[[]Activity](ctx, c, http.MethodGet, "/activity?"+filter.query().Encode(), nil)
}

// ActivityEntry returns one call, by its ID, request id or operation id.
func (c *Client) ActivityEntry(ctx context.Context, id string) (Activity, error) {
	return fetch[Activity](ctx, c, http.MethodGet, "/activity/"+url.PathEscape(id), nil)
}

// ActivitySummary counts calls. The filter's Offset and Limit do not apply.
func (c *Client) ActivitySummary(ctx context.Context, filter ActivityFilter) (ActivitySummary, error) {
	return fetch[ActivitySummary](ctx, c, http.MethodGet, "/activity/summary?"+filter.query().Encode(), nil)
}

// ExportActivity writes calls to out, newest first. A Limit of 0 means all.
func (c *Client) ExportActivity(ctx context.Context, filter ActivityFilter, format ExportFormat, out io.Writer) error {
	query := filter.query()
	query.Set("format", string(format))
	response, err := c.do(ctx, http.MethodGet, "/activity/export?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(out, response.Body)
	return err
}

// Logs returns the last lines of the log, oldest first.
func (c *Client) Logs(ctx context.Context, lines int) ([]string, error) {
	return fetch[[]string](ctx, c, http.MethodGet, "/logs?lines="+strconv.Itoa(lines), nil)
}
