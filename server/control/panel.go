package control

import (
	"context"
	"net/http"
	"time"
)

// KeyHeader carries the control key on the panel port.
const KeyHeader = "X-Control-Token"

// PanelLink opens the web panel once.
type PanelLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

// PanelKey is the key of the API on the panel port.
type PanelKey struct {
	Key string `json:"key"`
}

// PanelLink makes a link for the user's browser.
func (c *Client) PanelLink(ctx context.Context) (PanelLink, error) {
	return fetch[PanelLink](ctx, c, http.MethodPost, "/panel/links", nil)
}

// NewPanelKey makes the control key, in place of any other, and signs every
// browser out. The key is not shown again.
func (c *Client) NewPanelKey(ctx context.Context) (PanelKey, error) {
	return fetch[PanelKey](ctx, c, http.MethodPost, "/panel/key", nil)
}

// RevokePanelKey ends the control key and signs every browser out.
func (c *Client) RevokePanelKey(ctx context.Context) error {
	return c.send(ctx, http.MethodDelete, "/panel/key", nil)
}
