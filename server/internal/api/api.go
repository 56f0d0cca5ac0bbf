// Package api is the plumbing of the operator's API. Each domain adds its own
// routes to a Mux.
package api

import (
	"encoding/json"
	"net/http"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/tool"
)

// MaxBody is the largest request, here and on the MCP port.
const MaxBody = 32 << 20

// Mux routes the operator's API.
type Mux = http.ServeMux

// Done is the reply of a route that has nothing to say.
type Done struct{}

// NewMux makes a Mux that answers an unknown route as the API does.
func NewMux() *Mux {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, control.Errorf(control.NotFound, "there is no route %s %s", r.Method, r.URL.Path))
	})
	return mux
}

// Handle adds a JSON route. The pattern, such as "GET /jobs/{id}", leaves out
// the API's prefix.
func Handle[T any](mux *Mux, pattern string, handle func(*http.Request) (T, error)) {
	mux.HandleFunc(strings.Replace(pattern, " ", " "+control.Prefix, 1), func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
		reply, err := handle(r)
		if err != nil {
			WriteError(w, err)
			return
		}
		WriteJSON(w, http.StatusOK, reply)
	})
}

// HandleBody is Handle for a route whose request has a JSON body.
func HandleBody[In, Out any](mux *Mux, pattern string, handle func(*http.Request, In) (Out, error)) {
	Handle(mux, pattern, func(r *http.Request) (none Out, _ error) {
		var body In
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			return none, control.Errorf(control.InvalidArgument, "the request's body: %v", err)
		}
		return handle(r, body)
	})
}

var statuses = map[control.Code]int{
	control.InvalidArgument: http.StatusBadRequest,
	control.BadConfig:       http.StatusBadRequest,
	control.Denied:          http.StatusForbidden,
	control.NotFound:        http.StatusNotFound,
	control.TooLarge:        http.StatusRequestEntityTooLarge,
	control.Internal:        http.StatusInternalServerError,
	control.Unavailable:     http.StatusServiceUnavailable,
}

// WriteError answers with an error as JSON.
func WriteError(w http.ResponseWriter, err error) {
	failure := tool.Explain(err)
	status, ok := statuses[failure.Code]
	if !ok {
		status = http.StatusConflict
	}
	WriteJSON(w, status, failure)
}

// WriteJSON answers with a value as JSON.
func WriteJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // a tool's reply passes through as it is
	_ = encoder.Encode(value)    // it fails only when the client has gone
}
