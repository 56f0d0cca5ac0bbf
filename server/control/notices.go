package control

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// Notice tells the user that older files went while a client's sandboxed commands ran, and that nobody was asked.
// A client has one at a time, which grows until it is undone or dismissed. Its commands and paths are untrusted
// text: pass them through Visible before showing them.
type Notice struct {
	// ID changes as it grows, so that an answer covers only what was shown.
	ID     string `json:"notice_id"`
	Client string `json:"client"`
	// Count is that of the files of all its commands.
	Count int `json:"count"`
	// Commands has the oldest first.
	Commands []DeletingCommand `json:"commands"`
}

// DeletingCommand is one command of a Notice.
type DeletingCommand struct {
	OperationID string    `json:"operation_id"`
	Command     string    `json:"command"`
	Dir         string    `json:"cwd"`
	EndedAt     time.Time `json:"ended_at"`
	// Files are the first few of those that an undo puts back, and Unlisted counts the rest.
	Files    []string `json:"files"`
	Unlisted int      `json:"unlisted,omitempty"`
	// NotKept are the first few that went without a copy.
	NotKept []string `json:"not_kept,omitempty"`
}

// Lines lists the files for people.
func (c DeletingCommand) Lines() []string {
	lines := slices.Clone(c.Files)
	if c.Unlisted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", c.Unlisted))
	}
	for _, path := range c.NotKept {
		lines = append(lines, path+" (there is no copy to put back)")
	}
	return lines
}

// Notices lists those that await the user, oldest first. EventNotices announces a change.
func (c *Client) Notices(ctx context.Context) ([]Notice, error) {
	return fetch[[]Notice](ctx, c, http.MethodGet, "/notices", nil)
}

// UndoNotice puts a notice's files back, and nothing else of what its commands did.
func (c *Client) UndoNotice(ctx context.Context, id string) ([]Undone, error) {
	return fetch[[]Undone](ctx, c, http.MethodPost, "/notices/"+url.PathEscape(id)+"/undo", nil)
}

// DismissNotice leaves a notice's files deleted. Its operations can still be undone.
func (c *Client) DismissNotice(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodDelete, "/notices/"+url.PathEscape(id), nil)
}
