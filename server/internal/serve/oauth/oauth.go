// Package oauth pairs a client that was given only the MCP URL. It is the
// authorization server of MCP's OAuth 2.1 profile, whose consent is a question
// to the user like any other.
package oauth

import (
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/time/rate"

	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/config"
)

// ResourcePath, before the MCP path, is where a refused client is sent.
const ResourcePath = "/.well-known/oauth-protected-resource"

const (
	maxBody = 16 << 10

	// Anything on this computer can ask to pair, so the questions are rationed.
	maxOpenQuestions = 2
	askBurst         = 5
	askInterval      = 2 * time.Minute
)

// Server is safe for concurrent use.
type Server struct {
	http.Handler
	mcpPath string
	tokens  *access.Tokens
	desk    *approval.Desk
	log     *slog.Logger
	asks    *rate.Limiter

	mu    sync.Mutex
	codes map[string]consent
}

// New makes the authorization server for the MCP endpoint at mcpPath. Serve
// it on the same port, behind a check that Host is this computer.
func New(mcpPath string, tokens *access.Tokens, desk *approval.Desk, log *slog.Logger) *Server {
	s := &Server{
		mcpPath: mcpPath,
		tokens:  tokens,
		desk:    desk,
		log:     log,
		asks:    rate.NewLimiter(rate.Every(askInterval), askBurst),
		codes:   map[string]consent{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+ResourcePath, s.describeResource)
	mux.HandleFunc("GET "+ResourcePath+mcpPath, s.describeResource)
	mux.HandleFunc("GET /.well-known/oauth-authorization-server", describeServer)
	mux.HandleFunc("POST /oauth/register", s.register)
	mux.HandleFunc("GET /oauth/authorize", s.authorize)
	mux.HandleFunc("POST /oauth/token", s.exchange)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		api.WriteJSON(w, http.StatusNotFound, failure{"not_found", "MCP is served at " + mcpPath})
	})
	s.Handler = http.MaxBytesHandler(mux, maxBody)
	return s
}

// issuer follows the client's spelling of this computer, which it will compare.
func issuer(r *http.Request) string { return "http://" + r.Host }

func (s *Server) describeResource(w http.ResponseWriter, r *http.Request) {
	api.WriteJSON(w, http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource:               issuer(r) + s.mcpPath,
		ResourceName:           "Deskhand",
		AuthorizationServers:   []string{issuer(r)},
		BearerMethodsSupported: []string{"header"},
	})
}

func describeServer(w http.ResponseWriter, r *http.Request) {
	api.WriteJSON(w, http.StatusOK, struct {
		oauthex.AuthServerMeta
		// The SDK's type would send this empty, which is no URL.
		JWKSURI string `json:"jwks_uri,omitempty"`
	}{AuthServerMeta: oauthex.AuthServerMeta{
		Issuer:                            issuer(r),
		AuthorizationEndpoint:             issuer(r) + "/oauth/authorize",
		TokenEndpoint:                     issuer(r) + "/oauth/token",
		RegistrationEndpoint:              issuer(r) + "/oauth/register",
		ResponseTypesSupported:            []string{"code"},
		GrantTypesSupported:               []string{"authorization_code"},
		TokenEndpointAuthMethodsSupported: []string{"none"},
		CodeChallengeMethodsSupported:     []string{"S256"},

		AuthorizationResponseIssParameterSupported: true,
	}})
}

// failure is an error as RFC 6749 spells it.
type failure struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func refuse(w http.ResponseWriter, code, description string) {
	api.WriteJSON(w, http.StatusBadRequest, failure{code, description})
}

// isOurs reports whether a resource indicator, if there is one, names this server.
func (s *Server) isOurs(r *http.Request, resource string) bool {
	if resource == "" {
		return true
	}
	named, err := url.Parse(resource)
	if err != nil || named.Scheme != "http" || !config.IsLoopback(named.Hostname()) {
		return false
	}
	own := url.URL{Host: r.Host}
	return named.Port() == own.Port() && slices.Contains([]string{"", "/", s.mcpPath, s.mcpPath + "/"}, named.Path)
}
