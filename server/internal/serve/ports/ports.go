// Package ports opens the MCP port and the panel port, and knows their state.
package ports

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"

	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/serve/endpoint"
)

// The flags that set the ports.
const (
	MCPFlag   = "--listen"
	PanelFlag = "--panel-listen"
)

// State is what the server listens on, or why it does not.
type State struct {
	// Wanted says that the user last pressed Start, not Stop.
	Wanted bool
	// Open is true of the MCP port. The panel port stays open once it has been opened.
	Open, PanelOpen bool
	// MCP and Panel are kept while stopped, so that a port that was picked
	// freely is the same one after a restart.
	MCP, Panel Address
	// Failure is why the last Listen failed.
	Failure error
}

// MCPURL is "" until the MCP port has been open.
func (s State) MCPURL() string { return s.MCP.url(endpoint.Path) }

// Ports is safe for concurrent use.
type Ports struct {
	config *config.Live

	mu    sync.Mutex
	state State
	// running ends when the MCP port closes.
	running context.Context
	cancel  context.CancelFunc
}

// New makes Ports, which are not open yet.
func New(config *config.Live) *Ports { return &Ports{config: config} }

// State gives the state now.
func (p *Ports) State() State {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

// Listen opens the MCP port, and the panel port unless that is open already.
// It gives the panel's listener even with an error, since the panel shows why.
func (p *Ports) Listen(ctx context.Context) (mcp, panel net.Listener, err error) {
	settings := p.config.Current()
	p.mu.Lock()
	defer p.mu.Unlock()
	mcp, err = listen(ctx, &p.state.MCP, settings.Listen, MCPFlag)
	if !p.state.PanelOpen {
		var panelErr error
		panel, panelErr = listen(ctx, &p.state.Panel, settings.PanelListen, PanelFlag)
		p.state.PanelOpen = panelErr == nil
		if panelErr != nil && err == nil {
			_ = mcp.Close() // the other error is the cause
			err = panelErr
		}
	}
	p.state.Wanted = true
	p.state.Failure = err
	if err != nil {
		return nil, panel, err
	}
	p.state.Open = true
	p.running, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return mcp, panel, nil
}

// MarkClosed notes that the MCP port is closing. With willReopen it stays
// Wanted, so that bridges wait.
func (p *Ports) MarkClosed(willReopen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state.Wanted = willReopen
	p.state.Open = false
	p.state.Failure = nil
}

// Running gives a context that CancelCalls ends, for calls that do not come
// through the MCP port. It fails while that is closed.
func (p *Ports) Running() (context.Context, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.state.Open {
		return nil, fault.Errorf(fault.Unavailable, "Deskhand is stopped").WithHint("Run `deskhand start`.")
	}
	return p.running, nil
}

// CancelCalls ends the context that Running gave. It follows a Listen that succeeded.
func (p *Ports) CancelCalls() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancel()
}

// PanelURL is "" until the panel port is open.
func (p *Ports) PanelURL() string { return p.State().Panel.url("") }

// ClientURL is where clients find the MCP port, even while it is not open.
func (p *Ports) ClientURL() (string, error) {
	if url := p.State().MCPURL(); url != "" {
		return url, nil
	}
	address := p.config.Current().Listen
	if strings.HasSuffix(address, ":0") {
		return "", fault.Errorf(fault.Unavailable, "Deskhand picks its port as it starts, so it has no address yet").
			WithHint("Start it first, or set a fixed port.")
	}
	return Address{Actual: address}.url(endpoint.Path), nil
}

// IsOwn reports whether Deskhand has listened on a port.
func (p *Ports) IsOwn(port uint16) bool {
	state := p.State()
	for _, address := range []string{state.MCP.Actual, state.Panel.Actual} {
		if own, err := netip.ParseAddrPort(address); err == nil && own.Port() == port {
			return true
		}
	}
	return false
}

// All lists the ports that Deskhand listens on, and those that it is set to.
func (p *Ports) All() (all []uint16) {
	state, settings := p.State(), p.config.Current()
	for _, address := range []string{state.MCP.Actual, state.Panel.Actual, settings.Listen, settings.PanelListen} {
		if port, err := strconv.ParseUint(address[strings.LastIndexByte(address, ':')+1:], 10, 16); err == nil {
			all = append(all, uint16(port))
		}
	}
	return all
}

// IsOwnOrConfigured also knows the port of a Deskhand that is not listening yet.
func (p *Ports) IsOwnOrConfigured(port uint16) bool {
	return p.IsOwn(port) || strings.HasSuffix(p.config.Current().Listen, fmt.Sprint(":", port))
}
