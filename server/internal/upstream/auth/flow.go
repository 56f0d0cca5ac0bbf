package auth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	mcpauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"deskhand/server/control"
)

// Authorize runs the authorization code flow for a server, and stores the credentials that it grants.
// The references in entry must be filled in already.
func (a *Account) Authorize(
	ctx context.Context,
	entry control.ServerEntry,
	network http.RoundTripper,
	showPage func(address string),
) error {
	var settings control.ServerOAuth
	if entry.OAuth != nil {
		settings = *entry.OAuth
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", settings.RedirectPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	client := &http.Client{Transport: network, Timeout: requestTimeout}

	granted := credentials{URL: entry.URL}
	config := flowConfig(settings, "http://"+listener.Addr().String()+"/callback")
	config.Client = client
	config.AuthorizationCodeFetcher = func(
		ctx context.Context,
		args *mcpauth.AuthorizationArgs,
	) (*mcpauth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return nil, errors.New("its login page is no web page")
		}
		granted.Resource = page.Query().Get("resource")
		showPage(page.String())
		return awaitRedirect(ctx, listener, page.Query().Get("state"))
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		granted.ClientID = c.ClientID
		granted.ClientSecret = c.ClientSecret
		granted.TokenURL = c.Endpoint.TokenURL
		granted.AuthStyle = c.Endpoint.AuthStyle
		granted.setToken(token)
		return oauth2.StaticTokenSource(token), a.set(granted)
	}
	handler, err := mcpauth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, challenge, err := fetchChallenge(ctx, client, entry)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, request, &http.Response{
		StatusCode: http.StatusUnauthorized,
		Header:     challenge,
		Body:       http.NoBody,
	})
}

func flowConfig(settings control.ServerOAuth, redirect string) *mcpauth.AuthorizationCodeHandlerConfig {
	config := &mcpauth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &mcpauth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName: "Deskhand", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
				GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
			},
		},
	}
	if settings.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: settings.ClientID}
		if settings.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: settings.ClientSecret}
		}
	}
	if len(settings.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return settings.Scopes }
	}
	return config
}

// fetchChallenge sends a request without a token, since the refusal says where to log in.
func fetchChallenge(
	ctx context.Context,
	client *http.Client,
	entry control.ServerEntry,
) (*http.Request, http.Header, error) {
	method, ping := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if entry.Type == control.ServerSSE {
		method, ping = http.MethodGet, ""
	}
	request, err := http.NewRequestWithContext(ctx, method, entry.URL, strings.NewReader(ping))
	if err != nil {
		return nil, nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"application/json, text/event-stream"},
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	return request, response.Header, response.Body.Close()
}

// awaitRedirect serves the page that the browser comes back to. A request
// without the state is not the browser's, and ends nothing.
func awaitRedirect(ctx context.Context, listener net.Listener, state string) (*mcpauth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			query := r.URL.Query()
			if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(state)) == 0 {
				http.Error(w, "This is not the login that Deskhand is waiting for.", http.StatusBadRequest)
				return
			}
			_, _ = io.WriteString(w, "Deskhand has your answer. You can close this page.\n")
			select {
			case answers <- query:
			default:
			}
		}),
	}
	go server.Serve(listener) //nolint:errcheck // it ends below
	defer func() {
		shutdownCtx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(shutdownCtx)
		_ = server.Close()
	}()
	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("it was refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return &mcpauth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, errors.New("it was not finished in the browser")
	}
}
