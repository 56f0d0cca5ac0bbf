// Package tunnel lets ChatGPT in through OpenAI's Secure MCP Tunnel: it
// fetches and checks the official client, keeps it running, and reads whether
// it really is connected.
package tunnel

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/state/keyring"
)

// Options are what the tunnel needs.
type Options struct {
	// Dir holds the downloaded clients. It is made when first needed.
	Dir      string
	Settings func() *config.Config
	Env      func() proc.Env
	Keyring  *keyring.Ring
	Tokens   *access.Tokens
	Log      *slog.Logger
	// Record takes a line that the client printed.
	Record func(line string)
	// OnChange must not block.
	OnChange func()
}

// Service is the tunnel. It does nothing while that is off.
type Service struct {
	Options
	downloads   downloadDir
	downloadsMu sync.Mutex

	switchMu sync.Mutex
	mcpURL   string
	running  runSettings
	cancel   context.CancelFunc
	// ended closes when the latest supervisor, and so each before it, has ended.
	ended chan struct{}

	mu      sync.Mutex
	state   control.TunnelState
	problem fault.Error
	current client
}

// runSettings is all that a run depends on. Its zero value is that none is wanted.
type runSettings struct {
	url      string
	settings control.TunnelSettings
}

// New makes a tunnel that waits for Serve.
func New(options Options) *Service {
	s := &Service{
		Options:   options,
		downloads: downloadDir(options.Dir),
		state:     control.TunnelOff,
		cancel:    func() {},
		ended:     make(chan struct{}),
	}
	close(s.ended)
	return s
}

// Serve says where the MCP port is, or with "" that it is closing.
func (s *Service) Serve(mcpURL string) {
	s.switchMu.Lock()
	defer s.switchMu.Unlock()
	s.mcpURL = mcpURL
	s.syncLocked(false)
}

// Sync starts, ends or replaces the client to match the settings. With afresh it replaces one that does match.
func (s *Service) Sync(afresh bool) {
	s.switchMu.Lock()
	defer s.switchMu.Unlock()
	s.syncLocked(afresh)
}

// syncLocked does the work of Sync. It never waits, since the user's Stop must act at once.
func (s *Service) syncLocked(afresh bool) {
	var wanted runSettings
	if settings := s.Settings(); settings.StartMode == control.StartTunnel && s.mcpURL != "" {
		wanted = runSettings{url: s.mcpURL, settings: settings.Tunnel}
	}
	if wanted == s.running && !afresh {
		return
	}
	s.cancel()
	s.running = wanted
	if wanted == (runSettings{}) {
		s.report(context.Background(), control.TunnelOff, nil)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	before := s.ended
	ended := make(chan struct{})
	s.cancel = cancel
	s.ended = ended
	s.report(ctx, control.TunnelConnecting, nil)
	go func() {
		defer close(ended)
		<-before
		(&supervisor{Service: s, runSettings: wanted}).keepRunning(ctx)
	}()
}

// Close returns when the client has gone.
func (s *Service) Close() error {
	s.switchMu.Lock()
	defer s.switchMu.Unlock()
	s.mcpURL = ""
	s.syncLocked(false)
	<-s.ended
	return nil
}

// Update gets the wanted client now. If that fails, it does not try an older one.
func (s *Service) Update(ctx context.Context) error {
	s.downloadsMu.Lock()
	updated, err := s.downloads.wanted(ctx, s.Settings().Tunnel, func() {})
	s.downloadsMu.Unlock()
	if err != nil {
		return fault.Errorf(fault.Unavailable, "%v", err).
			WithHint("Nothing of it was kept. A client that was there stays in use.")
	}
	s.Sync(true)
	s.setCurrent(updated)
	return nil
}

func (s *Service) setCurrent(current client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = current
}

// report ignores a supervisor that has been replaced.
func (s *Service) report(ctx context.Context, state control.TunnelState, err error) {
	var problem fault.Error
	if err != nil {
		problem = *tool.Explain(err)
		if fault.CodeOf(err) == "" {
			problem.Message = err.Error()
			problem.Hint = ""
		}
	}
	s.mu.Lock()
	if ctx.Err() != nil {
		s.mu.Unlock()
		return
	}
	moved := s.state != state
	changed := moved || s.problem != problem
	s.state = state
	s.problem = problem
	s.mu.Unlock()
	if moved && err != nil {
		s.Log.Warn("the tunnel is down", "why", problem.Message)
	} else if moved {
		s.Log.Info("the tunnel's state changed", "state", state)
	}
	if changed {
		s.OnChange()
	}
}

var summaries = map[control.TunnelState]string{
	control.TunnelOff:         "The tunnel is off",
	control.TunnelDownloading: "The tunnel client is being downloaded",
	control.TunnelConnecting:  "The tunnel is connecting",
	control.TunnelReady:       "The tunnel is ready",
	control.TunnelFailed:      "The tunnel is down",
}

// Health is degraded until ChatGPT can get through, unless the tunnel is off.
func (s *Service) Health() control.Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health()
}

func (s *Service) health() control.Health {
	health := control.Health{Level: control.Healthy, AdminState: control.StateRunning, Summary: summaries[s.state]}
	switch s.state {
	case control.TunnelOff:
		health.AdminState = control.StateStopped
	case control.TunnelFailed:
		health.Level = control.Degraded
		health.Detail = s.problem.Message
		health.Remedy = control.RemedyTunnel
		health.Action = cmp.Or(s.problem.Hint, "Deskhand keeps trying. `deskhand tunnel logs` shows more.")
	case control.TunnelDownloading, control.TunnelConnecting:
		health.Level = control.Degraded
		health.Detail = "ChatGPT cannot get through yet. Clients on this computer are not affected."
	}
	return health
}

// Status describes the tunnel. It never waits for the keyring.
func (s *Service) Status() control.Tunnel {
	settings := s.Settings()
	status := control.Tunnel{
		Enabled:   settings.StartMode == control.StartTunnel,
		MaxMode:   s.Tokens.TunnelMode(),
		KeySource: s.keySource(settings.Tunnel),
		Settings:  settings.Tunnel,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status.State = s.state
	status.Health = s.health()
	status.ClientVersion = s.current.version
	status.Warning = s.current.warning
	return status
}
