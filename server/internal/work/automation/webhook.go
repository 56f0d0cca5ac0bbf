package automation

import (
	"bytes"
	"crypto/hmac"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
)

const maxHookBody = 64 << 10

// ServeHook fires the rule that a request names, if it has that rule's secret.
func (s *Service) ServeHook(w http.ResponseWriter, request *http.Request) {
	signed := s.Sign(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	s.mu.Lock()
	r, err := s.find("", strings.TrimPrefix(request.URL.Path, control.HookPath))
	s.mu.Unlock()
	if err != nil || r.SecretHMAC == "" || !hmac.Equal([]byte(signed), []byte(r.SecretHMAC)) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="deskhand webhook"`)
		api.WriteJSON(w, http.StatusUnauthorized,
			fault.Errorf(fault.Denied, "there is no such webhook with that secret"))
		return
	}
	body, err := io.ReadAll(io.LimitReader(request.Body, maxHookBody+1))
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	switch {
	case err != nil:
	case len(body) > maxHookBody:
		err = fault.Errorf(fault.TooLarge, "the body is over %d KiB", maxHookBody>>10)
	case len(body) > 0 && !json.Valid(body):
		err = invalid("the body must be JSON, or empty")
	}
	var started control.Workflow
	if err == nil {
		s.mu.Lock()
		// The span starts in the future, so that only the rules at work right now count as causes.
		lineage := s.lineage(time.Now().Add(time.Millisecond), time.Now())
		started, err = s.fire(r, event{Body: body}, lineage)
		s.mu.Unlock()
	}
	if err != nil {
		api.WriteError(w, err)
		return
	}
	api.WriteJSON(w, http.StatusAccepted, struct {
		WorkflowID string `json:"workflow_id"`
	}{started.ID})
}
