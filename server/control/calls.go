package control

import (
	"context"
	"encoding/json"
	"net/http"

	"deskhand/server/fault"
)

// Tool describes a tool of the catalog.
type Tool struct {
	Name        string          `json:"name"`
	Domain      string          `json:"domain"`
	Risk        Permission      `json:"risk"`
	Core        bool            `json:"core"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Call is a tool call from the command line. It passes the gate like any other.
type Call struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Reply is what an MCP client would get: a line of JSON, then bulk content.
type Reply struct {
	OK     bool            `json:"ok"`
	Head   json.RawMessage `json:"head"`
	Text   []string        `json:"text,omitempty"`
	Images []Image         `json:"images,omitempty"`
}

// Head is the line of JSON that starts a reply.
type Head struct {
	OK          bool            `json:"ok"`
	Summary     string          `json:"summary,omitempty"`
	Data        json.RawMessage `json:"data,omitempty"`
	Warnings    []string        `json:"warnings,omitempty"`
	Errors      []*fault.Error  `json:"errors,omitempty"`
	NextActions []string        `json:"next_actions,omitempty"`
}

// Image is a picture in a reply.
type Image struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// Tools lists the whole catalog.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	return fetch[[]Tool](ctx, c, http.MethodGet, "/tools", nil)
}

// Call runs a tool as the client "cli".
func (c *Client) Call(ctx context.Context, call Call) (Reply, error) {
	return fetch[Reply](ctx, c, http.MethodPost, "/calls", call)
}
