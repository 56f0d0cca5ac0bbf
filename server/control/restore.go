package control

import (
	"context"
	"net/http"
	"time"

	"deskhand/server/fault"
)

// DatabaseCopy is the last good copy of the database.
type DatabaseCopy struct {
	Taken time.Time `json:"taken"`
	// Loses says, in a few sentences, what restoring it would lose.
	Loses string `json:"loses"`
}

// RestorableError is a start that failed on a damaged database which has a copy.
type RestorableError struct {
	Cause *fault.Error
	Copy  DatabaseCopy
	// Request makes the next start restore the copy.
	Request func() error
}

func (e *RestorableError) Error() string { return e.Cause.Error() }

func (e *RestorableError) Unwrap() error { return e.Cause }

// Restore makes the program start anew from the last good copy of its database.
func (c *Client) Restore(ctx context.Context) error {
	return c.send(ctx, http.MethodPost, "/restore", nil)
}
