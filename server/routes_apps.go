package server

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/setup/connect"
)

func (s *Server) openApps() {
	s.apps = &connect.Service{Tokens: s.tokens, Revoke: s.revokeToken, URL: s.clientURL, Program: bridgeProgram(), Backups: filepath.Join(s.home, "backups")}
	if os.Getenv("DESKHAND_HOME") != "" {
		s.apps.BridgeEnv = map[string]string{"DESKHAND_HOME": s.home}
	}
}

func (s *Server) appRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /apps", func(r *http.Request) ([]control.App, error) { return s.apps.List(machineOf(r)), nil })
	api.Handle(mux, "GET /apps/{id}/entry", func(r *http.Request) (control.AppEntry, error) {
		return s.apps.Entry(r.PathValue("id"), machineOf(r))
	})
	changing := func(pattern string, change func(context.Context, string, connect.Machine) (control.AppChange, error)) {
		api.Handle(mux, pattern, func(r *http.Request) (control.AppChange, error) {
			outcome, err := change(context.WithoutCancel(r.Context()), r.PathValue("id"), machineOf(r))
			if err == nil && outcome.Changed {
				s.log.Info("a client's config was edited", "client", outcome.ID, "file", outcome.ConfigPath, "now", outcome.Connection)
				s.publish(control.EventClients)
			}
			return outcome, err
		})
	}
	changing("PUT /apps/{id}/connection", s.apps.Connect)
	changing("DELETE /apps/{id}/connection", s.apps.Disconnect)
}

// machineOf finds the apps where the caller's environment says that they are.
func machineOf(r *http.Request) connect.Machine {
	given := slices.DeleteFunc(r.URL.Query()["env"], func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(control.AppVariables, name)
	})
	return connect.Machine{OS: runtime.GOOS, Env: proc.UserEnv().With(given)}
}

// clientURL is where clients find the MCP port, even while it is not open.
func (s *Server) clientURL() (string, error) {
	s.mu.Lock()
	url := s.ports.mcpURL()
	s.mu.Unlock()
	switch address := s.config.Current().Listen; {
	case url != "":
		return url, nil
	case strings.HasSuffix(address, ":0"):
		return "", fault.Errorf(fault.Unavailable, "Deskhand picks its port as it starts, so it has no address yet").WithHint("Start it first, or set a fixed port.")
	default:
		return ports{mcp: bound{actual: address}}.mcpURL(), nil
	}
}

// bridgeProgram is this program, or on Windows its twin that has a console.
func bridgeProgram() string {
	program, err := os.Executable()
	if err != nil {
		return "deskhand"
	}
	if strings.EqualFold(filepath.Base(program), "deskhandw.exe") {
		if twin, err := exec.LookPath(filepath.Join(filepath.Dir(program), "deskhand.exe")); err == nil {
			return twin
		}
	}
	return program
}
