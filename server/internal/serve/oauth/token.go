package oauth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

const (
	codeLifetime = 2 * time.Minute
	// There is no refresh token: it would lie beside this one, and revoking
	// holds from the next call anyway.
	tokenLifetime = 365 * 24 * time.Hour
)

// consent is a request that the user has allowed.
type consent struct {
	request
	expires time.Time
}

func (s *Server) issueCode(allowed request) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.codes, func(_ string, c consent) bool { return time.Now().After(c.expires) })
	code := rand.Text()
	s.codes[code] = consent{allowed, time.Now().Add(codeLifetime)}
	return code
}

// redeem uses a code up, whatever comes of it.
func (s *Server) redeem(code string) (_ consent, valid bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.codes[code]
	delete(s.codes, code)
	return c, time.Now().Before(c.expires)
}

type tokenReply struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
}

func (s *Server) exchange(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if r.PostFormValue("grant_type") != "authorization_code" {
		refuse(w, "unsupported_grant_type", "grant_type must be authorization_code")
		return
	}
	clientID, _, inHeader := r.BasicAuth()
	if !inHeader {
		clientID = r.PostFormValue("client_id")
	}
	allowed, valid := s.redeem(r.PostFormValue("code"))
	digest := sha256.Sum256([]byte(r.PostFormValue("code_verifier")))
	redirect := r.PostFormValue("redirect_uri")
	switch {
	case !valid:
		refuse(w, "invalid_grant", "the code is unknown, used or expired")
	case clientID != allowed.query.Get("client_id"), redirect != "" && redirect != allowed.redirect.String():
		refuse(w, "invalid_grant", "the code was given to another client or redirect_uri")
	case base64.RawURLEncoding.EncodeToString(digest[:]) != allowed.query.Get("code_challenge"):
		refuse(w, "invalid_grant", "the code_verifier does not fit the challenge")
	case !s.isOurs(r, r.PostFormValue("resource")):
		refuse(w, "invalid_target", "the resource is not this server")
	default:
		token, err := s.tokens.CreatePaired(r.Context(), allowed.client.Name, control.TokenLimits{
			ExpiresAt: time.Now().Add(tokenLifetime).Truncate(time.Second),
		})
		if err != nil {
			s.log.Error("a client could not be paired", "error", err)
			api.WriteJSON(w, http.StatusInternalServerError, failure{"server_error", "the token could not be saved"})
			return
		}
		s.log.Info("a client was paired", "client", token.Name)
		api.WriteJSON(w, http.StatusOK, tokenReply{
			AccessToken: token.Secret,
			TokenType:   "Bearer",
			ExpiresIn:   int(tokenLifetime.Seconds()),
		})
	}
}
