// Package api has what all routes of the operator's API share. A domain adds its
// routes to a Mux in its routes.go, and serve/operator adds all the others.
package api

import (
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// MaxBody is the largest request, here and on the MCP port.
const MaxBody = 32 << 20

// Mux routes the operator's API.
type Mux struct {
	mux    http.ServeMux
	routes []Route
}

// Route declares a route. docs/openapi.yaml is written from these.
type Route struct {
	// Pattern, such as "GET /jobs/{id}", leaves out the API's prefix.
	Pattern string
	Summary string
	Query   []Parameter
	// Media are the types of a reply that is not JSON.
	Media []string
	// Body and Reply are taken from the handler. Each is nil if it has none in JSON.
	Body, Reply reflect.Type
}

// Done is the reply of a route that has nothing to say.
type Done struct{}

// NewMux makes a Mux that answers an unknown route as the API does.
func NewMux() *Mux {
	m := new(Mux)
	m.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, fault.Errorf(fault.NotFound, "there is no route %s %s", r.Method, r.URL.Path))
	})
	return m
}

func (m *Mux) ServeHTTP(w http.ResponseWriter, r *http.Request) { m.mux.ServeHTTP(w, r) }

// Routes lists what has been added.
func (m *Mux) Routes() []Route { return m.routes }

func (m *Mux) add(route Route, handler http.HandlerFunc) {
	m.routes = append(m.routes, route)
	m.mux.HandleFunc(strings.Replace(route.Pattern, " ", " "+control.Prefix, 1), handler)
}

// HandleRaw adds a route that writes its own reply.
func HandleRaw(mux *Mux, route Route, handler http.HandlerFunc) {
	mux.add(route, handler)
}

// Handle adds a JSON route.
func Handle[T any](mux *Mux, route Route, handle func(*http.Request) (T, error)) {
	route.Reply = reflect.TypeFor[T]()
	mux.add(route, jsonHandler(handle))
}

// HandleBody is Handle for a route whose request has a JSON body.
func HandleBody[In, Out any](mux *Mux, route Route, handle func(*http.Request, In) (Out, error)) {
	route.Body = reflect.TypeFor[In]()
	route.Reply = reflect.TypeFor[Out]()
	mux.add(route, jsonHandler(func(r *http.Request) (none Out, _ error) {
		var body In
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			return none, fault.Errorf(fault.InvalidArgument, "the request's body: %v", err)
		}
		return handle(r, body)
	}))
}

func jsonHandler[T any](handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
		body := Budgeted(r)
		defer body.Release()
		reply, err := handle(r)
		if err != nil {
			WriteError(w, err)
			return
		}
		WriteJSON(w, http.StatusOK, reply)
	}
}

// HostName is a request's Host without its port.
func HostName(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

var httpStatuses = map[fault.Code]int{
	fault.InvalidArgument: http.StatusBadRequest,
	fault.BadConfig:       http.StatusBadRequest,
	fault.Denied:          http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.Internal:        http.StatusInternalServerError,
	fault.Unavailable:     http.StatusServiceUnavailable,
}

// WriteError answers with an error as JSON.
func WriteError(w http.ResponseWriter, err error) {
	failure := tool.Explain(err)
	status, ok := httpStatuses[failure.Code]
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
