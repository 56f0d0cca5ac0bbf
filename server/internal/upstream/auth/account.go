// Package auth logs the user in to an upstream server with OAuth. It keeps the login in the
// keyring, and renews its access token.
package auth

import (
	"context"
	"encoding/json"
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

const requestTimeout = 15 * time.Second

// The reasons why there is no token. Their texts quote no server, so clients may read them.
var (
	ErrNeedsLogin = errors.New("it needs the user to log in")
	ErrRenewal    = errors.New("its login could not be renewed just now")
	ErrKeyring    = errors.New("the keyring cannot be read")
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

func (c *credentials) setToken(token *oauth2.Token) {
	c.Access, c.RenewAt = token.AccessToken, token.Expiry
	if token.RefreshToken != "" {
		c.Refresh = token.RefreshToken
	}
	if !token.Expiry.IsZero() {
		// A fixed margin would renew a token of five seconds at every request.
		c.RenewAt = token.Expiry.Add(-min(time.Until(token.Expiry)/5, time.Minute))
	}
}

// Account is the user's login to one server. It is safe for concurrent use.
type Account struct {
	keyring *keyring.Ring
	key     string
	login   atomic.Pointer[Login]

	// mu is held across a renewal, since a refresh token may be good only once.
	mu     sync.Mutex
	loaded bool
	stored credentials
}

// NewAccount returns the account that a keyring holds, or will hold, under a key.
func NewAccount(ring *keyring.Ring, key string) *Account { return &Account{keyring: ring, key: key} }

// Token returns an access token for a server, or "" if the user has not logged
// in. rejected is one that the server has just refused.
func (a *Account) Token(serverURL, rejected string, network http.RoundTripper) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.loaded {
		if err := a.load(); err != nil {
			return "", fmt.Errorf("%w: %w", ErrKeyring, err)
		}
		a.loaded = true
	}
	c := a.stored
	if c.URL != serverURL {
		return "", nil
	}
	due := !c.RenewAt.IsZero() && !time.Now().Before(c.RenewAt)
	usable := c.Access != rejected && !due
	if usable || c.Refresh == "" {
		return c.Access, nil
	}
	return a.renew(network)
}

// renew trades the refresh token for a new access token. a.mu is held.
func (a *Account) renew(network http.RoundTripper) (string, error) {
	// The context is not the call's: a call that is cancelled must not lose the new refresh token.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Transport: network})
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	// MCP has a client name the resource, which oauth2.Config cannot do.
	c := a.stored
	config := clientcredentials.Config{
		ClientID:     c.ClientID,
		ClientSecret: c.ClientSecret,
		TokenURL:     c.TokenURL,
		AuthStyle:    c.AuthStyle,
		EndpointParams: url.Values{
			"grant_type":    {"refresh_token"},
			"refresh_token": {c.Refresh},
			"resource":      {c.Resource},
		},
	}
	token, err := config.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		refused := status == http.StatusBadRequest || status == http.StatusUnauthorized
		if refused || refusal.ErrorCode == "invalid_grant" {
			return "", errors.Join(ErrNeedsLogin, a.setLocked(credentials{}))
		}
		return "", fmt.Errorf("%w: the token endpoint answered %d", ErrRenewal, status)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrRenewal, err)
	}
	c.setToken(token)
	_ = a.setLocked(c) // it serves until Deskhand quits, and the next renewal tries again
	return c.Access, nil
}

// LogOut forgets the credentials.
func (a *Account) LogOut() error { return a.set(credentials{}) }

// load reads the credentials from the keyring, if it has any. a.mu is held.
func (a *Account) load() error {
	text, err := a.keyring.Get(a.key)
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), &a.stored)
}

func (a *Account) set(c credentials) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.setLocked(c)
}

func (a *Account) setLocked(c credentials) error {
	a.stored, a.loaded = c, true
	if c.Access == "" {
		return a.keyring.Delete(a.key)
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return a.keyring.Set(a.key, string(text))
}
