// Package panel serves the panel port: the operator's API behind its own key,
// and one page for those who cannot use the tray.
package panel

import (
	"cmp"
	"context"
	"embed"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/config"
)

//go:embed page
var page embed.FS

// Services are what the panel works with. All are required.
type Services struct {
	Keys *Keys
	// API is the operator's.
	API    http.Handler
	Health func(context.Context) control.Health
	// Hook serves the rules' webhooks, which have secrets of their own.
	Hook http.HandlerFunc
	// Owns reports whether Deskhand started a process.
	Owns func(pid int) bool
	Log  *slog.Logger
}

// Handler serves the port.
func (s Services) Handler() http.Handler {
	files, _ := fs.Sub(page, "page") // it is embedded
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(files))
	mux.HandleFunc("GET /healthz", s.serveHealth)
	mux.Handle("POST "+control.HookPath, s.Hook)
	mux.HandleFunc("POST /session", s.openSession)
	mux.HandleFunc(control.Prefix+"/", s.serveAPI)
	mux.HandleFunc(control.Prefix+"/panel/", func(w http.ResponseWriter, _ *http.Request) {
		deny(w, "keys and links are made only with `deskhand panel`")
	})
	for _, path := range []string{"/events", "/metrics"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			r = r.Clone(r.Context())
			r.URL.Path = control.Prefix + path
			s.serveAPI(w, r)
		})
	}
	return sameOriginOnly(mux)
}

func deny(w http.ResponseWriter, format string, args ...any) {
	api.WriteError(w, fault.Errorf(fault.Denied, format, args...))
}

// sameOriginOnly keeps out every other page, one on another local port too.
func sameOriginOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src " +
				"'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
				"require-trusted-types-for 'script'",
			"X-Frame-Options":              "DENY",
			"X-Content-Type-Options":       "nosniff",
			"Cross-Origin-Opener-Policy":   "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin",
			"Cache-Control":                "no-store",
		} {
			w.Header().Set(name, value)
		}
		origin := r.Header.Get("Origin")
		switch {
		case !config.IsLoopback(api.HostName(r)):
			deny(w, "the Host %.100q is not this computer", r.Host)
		case origin != "" && origin != "http://"+r.Host:
			deny(w, "the Origin %.100q is not the panel's own", origin)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// serveHealth needs no key, so it names no path.
func (s Services) serveHealth(w http.ResponseWriter, r *http.Request) {
	health := s.Health(r.Context())
	code := http.StatusOK
	if health.Level == control.Unhealthy {
		code = http.StatusServiceUnavailable
	}
	api.WriteJSON(w, code, control.Health{Level: health.Level, AdminState: health.AdminState, Summary: health.Summary})
}

func askForKey(w http.ResponseWriter, failure *fault.Error) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="deskhand control"`)
	api.WriteJSON(w, http.StatusUnauthorized, failure)
}

func (s Services) openSession(w http.ResponseWriter, r *http.Request) {
	session, ok := s.Keys.redeem(r.Header.Get(control.KeyHeader))
	if !ok {
		askForKey(w, fault.Errorf(fault.Denied, "the link has been used or has expired").
			WithHint("Run `deskhand panel` for a new one."))
		return
	}
	if s.isFromUser(w, r) {
		s.Log.Info("a browser opened the panel")
		api.WriteJSON(w, http.StatusOK, control.PanelKey{Key: session})
	}
}

func (s Services) serveAPI(w http.ResponseWriter, r *http.Request) {
	// Prometheus sends its credentials as a bearer token.
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	valid, ok := s.Keys.admit(cmp.Or(r.Header.Get(control.KeyHeader), bearer))
	if !ok {
		askForKey(w, fault.Errorf(fault.Denied, "the header %s must hold the control key; an MCP token will not do",
			control.KeyHeader).
			WithHint("Make one with `deskhand panel key`."))
		return
	}
	if r.Method != http.MethodGet && !s.isFromUser(w, r) {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(valid, cancel)()
	s.API.ServeHTTP(w, r.WithContext(ctx))
}
