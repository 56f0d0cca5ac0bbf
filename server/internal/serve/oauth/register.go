package oauth

import (
	"crypto/hmac"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
)

const (
	maxName      = 60
	maxRedirects = 5
	maxRedirect  = 200
)

// registration is what a client has said of itself. It is kept in the client's
// id, signed, so that any number of them take no room here. A web page, which
// may not register, cannot make one up.
type registration struct {
	Name      string   `json:"n"`
	Redirects []string `json:"r"`
}

func (s *Server) clientID(payload string) string {
	return payload + "." + s.tokens.Sign("oauth client " + payload)[:32]
}

func (s *Server) registered(clientID string) (client registration, known bool) {
	payload, _, _ := strings.Cut(clientID, ".")
	encoded, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || !hmac.Equal([]byte(clientID), []byte(s.clientID(payload))) {
		return client, false
	}
	err = json.Unmarshal(encoded, &client)
	return client, err == nil
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var asked oauthex.ClientRegistrationMetadata
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		refuse(w, "invalid_client_metadata", "the body must be JSON of at most 16 KiB")
		return
	}
	// Editors register their web relay too, and do without it.
	redirects := slices.DeleteFunc(asked.RedirectURIs, func(uri string) bool { return loopbackURL(uri) == nil })
	if len(redirects) == 0 {
		refuse(w, "invalid_redirect_uri", "Deskhand redirects only to http://127.0.0.1, http://[::1] or "+
			"http://localhost. Give this client a token instead: deskhand token create --name NAME")
		return
	}
	client := registration{
		Name:      tool.Cut(asked.ClientName, maxName),
		Redirects: redirects[:min(len(redirects), maxRedirects)],
	}
	encoded, _ := json.Marshal(client) // it is only text
	w.Header().Set("Cache-Control", "no-store")
	api.WriteJSON(w, http.StatusCreated, &oauthex.ClientRegistrationResponse{
		ClientID: s.clientID(base64.RawURLEncoding.EncodeToString(encoded)),
		ClientRegistrationMetadata: oauthex.ClientRegistrationMetadata{
			ClientName:              client.Name,
			RedirectURIs:            client.Redirects,
			TokenEndpointAuthMethod: "none",
			GrantTypes:              []string{"authorization_code"},
			ResponseTypes:           []string{"code"},
		},
	})
}

// loopbackURL is nil unless a browser would take uri to this computer.
func loopbackURL(uri string) *url.URL {
	parsed, err := url.Parse(uri)
	if err != nil || len(uri) > maxRedirect || parsed.Scheme != "http" || parsed.User != nil ||
		strings.ContainsAny(uri, `#\ `) || !config.IsLoopback(parsed.Hostname()) {
		return nil
	}
	return parsed
}

// redirectTo is nil unless the client registered uri. Its port may differ,
// since a native app takes whichever is free (RFC 8252).
func (c registration) redirectTo(uri string) *url.URL {
	wanted := loopbackURL(uri)
	for _, own := range c.Redirects {
		own := loopbackURL(own)
		if wanted != nil && own != nil && own.Hostname() == wanted.Hostname() &&
			own.RequestURI() == wanted.RequestURI() {
			return wanted
		}
	}
	return nil
}
