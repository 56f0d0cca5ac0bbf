package control

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Memory is the notes that agents keep on one project. They are untrusted
// text: pass them through Visible before showing them.
type Memory struct {
	Project string `json:"project"`
	// Version counts the changes. It is 0 before the first.
	Version   int       `json:"version"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
	Notes     []Note    `json:"notes"`
}

// Note is one thing to remember.
type Note struct {
	Section string `json:"section"`
	Text    string `json:"text"`
	// Source is where the client says that it learned this.
	Source    string    `json:"source,omitempty"`
	Client    string    `json:"client"`
	CreatedAt time.Time `json:"created_at"`
}

// Memories lists the projects that have notes, the last changed first.
func (c *Client) Memories(ctx context.Context) ([]Memory, error) {
	return fetch[[]Memory](ctx, c, http.MethodGet, "/memory", nil)
}

// DeleteMemory deletes a project's notes: all, those of a section, or the one
// of it that has a text. It gives what is left.
func (c *Client) DeleteMemory(ctx context.Context, project, section, text string) (Memory, error) {
	query := url.Values{"project": {project}, "section": {section}, "text": {text}}
	return fetch[Memory](ctx, c, http.MethodDelete, "/memory?"+query.Encode(), nil)
}
