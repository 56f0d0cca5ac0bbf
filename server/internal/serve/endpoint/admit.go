package endpoint

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/serve/oauth"
)

// localOnly refuses what a web page could send: a request whose Host or
// Origin names anything but this computer.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !config.IsLoopback(api.HostName(r)) {
			refuse(w, http.StatusForbidden, "the Host %.100q is not this computer", r.Host)
			return
		}
		for _, origin := range r.Header.Values("Origin") {
			if parsed, err := url.Parse(origin); err != nil || !config.IsLoopback(parsed.Hostname()) {
				refuse(w, http.StatusForbidden, "the Origin %.100q is not this computer", origin)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// admit lets through the requests of known clients, of a size worth reading.
func (p *Port) admit(next http.Handler) http.Handler {
	// The SDK learns the client only from its own middleware, whose refusals cannot be
	// reworded. So the handler below checks the token, and this only passes the client on.
	next = auth.RequireBearerToken(func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		current, _ := ctx.Value(exchangeKey{}).(*exchange)
		return &auth.TokenInfo{UserID: current.client, Extra: map[string]any{exchangeExtraKey: current}}, nil
	}, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(next)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == p.heartbeat.Path {
			p.services.Pulse(r.Context())
			return
		}
		if tunnelled := r.Header.Values(control.TunnelHeader); tunnelled != nil {
			if r.URL.Path != Path { // so that ChatGPT does not try to pair
				http.NotFound(w, r)
				return
			}
			r.Header.Set("Authorization", "Bearer "+tunnelled[0])
		}
		if r.URL.Path != Path {
			p.guests.Pairing.ServeHTTP(w, r)
			return
		}
		client, ok := p.authenticate(w, r)
		if !ok {
			return
		}
		if r.ContentLength > api.MaxBody {
			refuse(w, http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB", api.MaxBody>>20)
			return
		}
		if r.Method == http.MethodPost && r.Header.Get("Mcp-Method") != "subscriptions/listen" {
			if p.serving.Err() != nil || !p.posts.TryRLock() {
				refuse(w, http.StatusServiceUnavailable, "Deskhand is stopping")
				return
			}
			defer p.posts.RUnlock()
		}
		body := api.Budgeted(r)
		defer body.Release()
		current := &exchange{
			ResponseWriter: w,
			client:         client,
			requestID:      api.RequestID(r),
			request:        r.Context(),
			serving:        p.serving,
			stateless:      isStateless(r),
			singleReply:    r.Header.Get(protocolHeader) >= "2025-06-18",
		}
		defer current.end()
		next.ServeHTTP(current, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, current)))
	})
}

func (p *Port) authenticate(w http.ResponseWriter, r *http.Request) (client string, ok bool) {
	challenge := func(more string) {
		w.Header().Set("WWW-Authenticate",
			fmt.Sprintf(`Bearer realm="deskhand", resource_metadata="http://%s%s%s"%s`,
				r.Host, oauth.ResourcePath, Path, more))
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// A web page always sends an Origin. Even one on a local port needs a token.
	if scheme == "" && r.Header.Get("Origin") == "" && p.guests.Admitted() {
		r.Header.Set("Authorization", "Bearer "+access.Anonymous) // the SDK's middleware wants one
		return access.Anonymous, true
	}
	if !strings.EqualFold(scheme, "Bearer") {
		challenge("")
		refuse(w, http.StatusUnauthorized, "the header Authorization: Bearer TOKEN is missing. Pair by OAuth, run "+
			"deskhand connect, or make a token with: deskhand token create --name NAME")
		return "", false
	}
	token, err := p.services.Authenticate(strings.TrimSpace(secret))
	if err != nil {
		failure := tool.Explain(err)
		p.services.Log.Warn("a request was refused", "why", failure.Message)
		challenge(`, error="invalid_token"`)
		refuse(w, http.StatusUnauthorized, "%s. %s", failure.Message, failure.Hint)
		return "", false
	}
	return token.Name, true
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	api.WriteJSON(w, status, struct {
		Version string        `json:"jsonrpc"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}})
}
