package upstream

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

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"deskhand/server/control"
	"deskhand/server/fault"
)

const loginWithin = 5 * time.Minute

// login is one passage through the authorization code flow. Only the user starts one.
type login struct {
	cancel context.CancelFunc
	page   chan string
	done   chan struct{}
	err    error
}

func (h *Hub) BeginLogin(ctx context.Context, name string) (control.ServerLogin, error) {
	s, err := h.find(name)
	if err != nil {
		return control.ServerLogin{}, err
	}
	if s.URL == "" {
		return control.ServerLogin{}, fault.Errorf(fault.InvalidArgument,
			"%s is a program, and only a server with a url has a login", name)
	}
	flow, cancel := context.WithTimeout(s.ctx, loginWithin)
	l := &login{cancel: cancel, page: make(chan string, 1), done: make(chan struct{})}
	last := s.account.login.Swap(l)
	go func() {
		defer close(l.done)
		defer cancel()
		if last != nil {
			last.cancel()
			<-last.done // it may hold the port
		}
		if err := s.logIn(flow, l); err != nil {
			l.err = fault.Errorf(fault.Unavailable, "the login to %s failed: %s", name, s.explain(err))
			return
		}
		s.log.Info("the user logged in")
		h.renew(name)
	}()
	select {
	case page := <-l.page:
		return control.ServerLogin{URL: page}, nil
	case <-l.done:
		return control.ServerLogin{}, l.err
	case <-ctx.Done():
		cancel()
		return control.ServerLogin{}, ctx.Err()
	}
}

func (h *Hub) AwaitLogin(ctx context.Context, name string) error {
	s, err := h.find(name)
	if err != nil {
		return err
	}
	l := s.account.login.Load()
	if l == nil {
		return fault.Errorf(fault.NotFound, "no login to %s has been begun", name)
	}
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Hub) Logout(_ context.Context, name string) error {
	s, err := h.find(name)
	if err == nil {
		err = s.account.set(credentials{})
		h.renew(name)
	}
	return err
}

func (s *server) logIn(ctx context.Context, l *login) error {
	entry, secrets, err := s.hub.resolve(s.ServerEntry)
	if err != nil {
		return err
	}
	s.log.hide(secrets)
	var settings control.ServerOAuth
	if entry.OAuth != nil {
		settings = *entry.OAuth
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", settings.RedirectPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	network := s.hub.network()
	defer network.CloseIdleConnections()
	client := &http.Client{Transport: network, Timeout: renewWithin}

	granted := credentials{URL: entry.URL}
	config := flowConfig(settings, "http://"+listener.Addr().String()+"/callback")
	config.Client = client
	config.AuthorizationCodeFetcher = func(
		ctx context.Context,
		args *auth.AuthorizationArgs,
	) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return nil, errors.New("its login page is no web page")
		}
		granted.Resource = page.Query().Get("resource")
		l.page <- page.String()
		return awaitRedirect(ctx, listener, page.Query().Get("state"))
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		granted.ClientID = c.ClientID
		granted.ClientSecret = c.ClientSecret
		granted.TokenURL = c.Endpoint.TokenURL
		granted.AuthStyle = c.Endpoint.AuthStyle
		granted.take(token)
		return oauth2.StaticTokenSource(token), s.account.set(granted)
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, challenge, err := challengeOf(ctx, client, entry)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, request, &http.Response{
		StatusCode: http.StatusUnauthorized,
		Header:     challenge,
		Body:       http.NoBody,
	})
}

func flowConfig(settings control.ServerOAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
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

// challengeOf knocks without a token, since the refusal says where to log in.
func challengeOf(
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
func awaitRedirect(ctx context.Context, listener net.Listener, state string) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("state")), []byte(state)) == 0 {
				http.Error(w, "This is not the login that Deskhand is waiting for.", http.StatusBadRequest)
				return
			}
			_, _ = io.WriteString(w, "Deskhand has your answer. You can close this page.\n")
			select {
			case answers <- r.URL.Query():
			default:
			}
		}),
	}
	go server.Serve(listener) //nolint:errcheck // it ends below
	defer func() {
		patience, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(patience)
		_ = server.Close()
	}()
	select {
	case answer := <-answers:
		if answer.Get("code") == "" {
			return nil, fmt.Errorf("it was refused: %s %s", answer.Get("error"), answer.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, errors.New("it was not finished in the browser")
	}
}
