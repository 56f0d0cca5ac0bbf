package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"deskhand/server/internal/state/keyring"
)

const renewWithin = 15 * time.Second

var (
	errNeedsLogin = unsent("it needs the user to log in", nil)
	errNoToken    = unsent("its login could not be renewed just now", nil)
)

// credentials are a login, as the keyring holds it.
type credentials struct {
	// URL is the server that they are for. No other is sent them.
	URL          string           `json:"url"`
	Resource     string           `json:"resource"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Access       string           `json:"access_token"`
	Refresh      string           `json:"refresh_token,omitempty"`
	RenewAt      time.Time        `json:"renew_at,omitzero"`
}

func (c *credentials) take(token *oauth2.Token) {
	c.Access, c.RenewAt = token.AccessToken, token.Expiry
	if token.RefreshToken != "" {
		c.Refresh = token.RefreshToken
	}
	if !token.Expiry.IsZero() {
		// A fixed margin would renew a token of five seconds at every request.
		c.RenewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/5, time.Minute))
	}
}

// account is the user's login to one server.
type account struct {
	keyring *keyring.Ring
	key     string
	login   atomic.Pointer[login]

	// mu is held across a renewal, since a refresh token may be good only once.
	mu     sync.Mutex
	loaded bool
	credentials
}

// token returns an access token for a server, or "" if the user has not logged
// in. rejected is one that the server has just refused.
func (a *account) token(server, rejected string, network http.RoundTripper) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.loaded {
		if err := load(a.keyring, a.key, &a.credentials); err != nil {
			return "", unsent("the keyring cannot be read", err)
		}
		a.loaded = true
	}
	switch {
	case a.URL != server:
		return "", nil
	case a.Refresh == "" || a.Access != rejected && (a.RenewAt.IsZero() || time.Now().Before(a.RenewAt)):
		return a.Access, nil
	}
	// A call that is cancelled must not lose the new refresh token.
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient,
		&http.Client{Transport: network}), renewWithin)
	defer cancel()
	// oauth2.Config cannot name the resource, as MCP has a client do.
	token, err := (&clientcredentials.Config{
		ClientID: a.ClientID, ClientSecret: a.ClientSecret, TokenURL: a.TokenURL, AuthStyle: a.AuthStyle,
		EndpointParams: url.Values{
			"grant_type":    {"refresh_token"},
			"refresh_token": {a.Refresh},
			"resource":      {a.Resource},
		},
	}).Token(ctx)
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case answered && (refusal.Response.StatusCode == http.StatusBadRequest ||
		refusal.Response.StatusCode == http.StatusUnauthorized || refusal.ErrorCode == "invalid_grant"):
		return "", errors.Join(errNeedsLogin, a.put(credentials{}))
	case answered:
		return "", fmt.Errorf("%w: the token endpoint answered %d", errNoToken, refusal.Response.StatusCode)
	case err != nil:
		return "", fmt.Errorf("%w: %w", errNoToken, err)
	}
	a.take(token)
	_ = a.put(a.credentials) // it serves until Deskhand quits, and the next renewal tries again
	return a.Access, nil
}

// put needs a.mu.
func (a *account) put(c credentials) error {
	a.credentials, a.loaded = c, true
	if c.Access == "" {
		return a.keyring.Delete(a.key)
	}
	return keep(a.keyring, a.key, c)
}

func (a *account) set(c credentials) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.put(c)
}
