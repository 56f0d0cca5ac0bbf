// Package operator serves the operator's API, by which the tray, the command
// line and the web panel control the server. It holds the routes that belong to
// no domain. A handler reads its request, calls a service and gives the reply.
package operator

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/serve/health"
	"deskhand/server/internal/serve/panel"
	"deskhand/server/internal/serve/ports"
	"deskhand/server/internal/serve/tunnel"
	"deskhand/server/internal/setup/connect"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/tools/domain"
)

// Lifecycle is the server, as far as the user can switch it.
type Lifecycle interface {
	Start(context.Context) error
	Stop()
	Restart(context.Context) error
	// Quit and Relaunch only ask the program to end, or to start anew.
	Quit()
	Relaunch()
}

// Services are what the routes work with, beyond what domains have. All are required.
type Services struct {
	*domain.Services
	Lifecycle Lifecycle
	// Launched is closed when Start has first been tried.
	Launched  <-chan struct{}
	Monitor   *health.Monitor
	Gate      *gate.Gate
	Ports     *ports.Ports
	Activity  *activity.Record
	Backup    backup.Keeper
	Apps      *connect.Service
	Tunnel    *tunnel.Service
	PanelKeys *panel.Keys
	Domains   *domain.Set
}

// Operator is the API with the servers that serve it.
type Operator struct {
	Services
	mux    *api.Mux
	memory *api.MemoryListener

	mu      sync.Mutex
	closers []func() error
}

// Open serves the API in memory and, unless the server is private, on the control socket.
func Open(services Services) (*Operator, error) {
	o := &Operator{Services: services, mux: api.NewMux(), memory: api.NewMemoryListener()}
	for _, addRoutes := range []func(*api.Mux){
		o.lifecycleRoutes, o.statusRoutes, o.settingsRoutes, o.approvalRoutes, o.tokenRoutes, o.appRoutes, o.callRoutes,
		o.undoRoutes, o.noticeRoutes, o.recordRoutes, o.metricRoutes, o.panelRoutes, o.tunnelRoutes, o.Domains.Routes,
	} {
		addRoutes(o.mux)
	}
	if !o.Private {
		listener, err := socket.Listen(o.Home)
		if err != nil {
			return nil, err
		}
		o.serve(listener, o.refuseOwnProcesses(o.mux))
	}
	o.serve(o.memory, o.mux)
	return o, nil
}

// ServePanel serves the web panel, with the API behind it, until Close.
func (o *Operator) ServePanel(listener net.Listener) {
	o.serve(listener, panel.Services{
		Keys:   o.PanelKeys,
		API:    o.mux,
		Hook:   o.Domains.Webhook(),
		Owns:   o.ownsProcess,
		Log:    o.Log,
		Health: func(ctx context.Context) control.Health { return o.Monitor.Status(ctx).Health },
	}.Handler())
}

// Client returns a client of the API that needs no socket.
func (o *Operator) Client() *control.Client { return control.NewClient(o.memory.Dial) }

// Routes lists the API's routes.
func (o *Operator) Routes() []api.Route { return o.mux.Routes() }

// Close ends the servers, the last first.
func (o *Operator) Close() (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, closeServer := range slices.Backward(o.closers) {
		err = errors.Join(err, closeServer())
	}
	return err
}
