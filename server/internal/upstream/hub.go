// Package upstream puts the user's other MCP servers behind the gate. It keeps
// them connected, holds their tools back until the user has approved them, and
// turns the approved ones into tools of the catalog.
package upstream

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"deskhand/server/fault"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/keyring"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/upstream/auth"
)

// Services are what a Hub works with. All are required.
type Services struct {
	Version string
	// Home is Deskhand's state, and LogDir the folder of its logs.
	Home, LogDir string
	Config       *config.Live
	DB           *store.DB
	Keyring      *keyring.Ring
	Catalog      *catalog.Catalog
	Log          *slog.Logger
	// Runner lets a slow call go on as a job.
	Runner *command.Runner
	// RevokeGrants drops what the user has granted of these tools.
	RevokeGrants func(ctx context.Context, tools []string) error
	IsOwnPort    func(port uint16) bool
	// OnChange hears of a change to a server or its tools, and OnLog of a line in its log.
	OnChange, OnLog func()
}

// Hub holds the servers. It is safe for concurrent use.
type Hub struct {
	services Services
	pins     *pins
	// started says that servers connect before they are used.
	started atomic.Bool
	// running counts connections and calls, for Close.
	running sync.WaitGroup
	// editing is held across a change to the config and the keyring.
	editing sync.Mutex

	mu       sync.Mutex
	settings *config.Config
	plugins  []Plugin
	servers  map[string]*server
	durable  map[string]*durableParts
	closed   bool
}

// durableParts holds the parts of a server that outlast its restarts.
type durableParts struct {
	log     *serverLog
	account *auth.Account
}

// Open offers the approved tools of the config's servers, and starts none.
func Open(ctx context.Context, services Services) (*Hub, error) {
	pins, err := openPins(ctx, services.DB)
	if err != nil {
		return nil, err
	}
	h := &Hub{services: services, pins: pins, servers: map[string]*server{}, durable: map[string]*durableParts{}}
	services.Catalog.WhyMissing = h.whyMissing
	services.Runner.Interpreters[jobKind] = jobReply
	services.Config.OnChange(func() { h.all() })
	h.all()
	return h, nil
}

// Start connects to the servers in the background, now and as they are added.
func (h *Hub) Start() {
	if !h.started.Swap(true) {
		for _, s := range h.all() {
			s.connectInBackground()
		}
	}
}

// Close ends every connection, and returns when their processes have gone.
func (h *Hub) Close() error {
	h.mu.Lock()
	h.closed = true
	for _, s := range h.servers {
		s.close()
	}
	h.mu.Unlock()
	h.running.Wait()
	for _, k := range h.durable {
		k.log.close()
	}
	return nil
}

// all returns the servers as the config now has them, by name.
func (h *Hub) all() []*server {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.syncConfig()
	return slices.SortedFunc(maps.Values(h.servers), func(a, b *server) int { return strings.Compare(a.Name, b.Name) })
}

func (h *Hub) find(name string) (*server, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.syncConfig()
	if h.servers[name] == nil {
		return nil, fault.Errorf(fault.NotFound, "there is no server %.64q", name)
	}
	return h.servers[name], nil
}

// syncConfig takes up a change to the config. h.mu is held.
func (h *Hub) syncConfig() {
	if settings := h.services.Config.Current(); settings != h.settings {
		h.settings = settings
		h.syncServers()
	}
}

// syncServers starts, replaces and ends servers to match the config and the plugins. It leaves
// alone those that have not changed. h.mu is held.
func (h *Hub) syncServers() {
	wanted := map[string]source{}
	for _, plugin := range h.plugins {
		wanted[plugin.Name] = pluginSource(plugin, h.pins.disabled(plugin.Name))
	}
	for _, entry := range h.settings.Servers {
		wanted[entry.Name] = entrySource(entry)
	}
	for name, s := range h.servers {
		if _, ok := wanted[name]; !ok {
			s.close()
			delete(h.servers, name)
			h.services.OnChange()
		}
	}
	for name, next := range wanted {
		if s := h.servers[name]; s == nil || !reflect.DeepEqual(s.description, next.description) {
			h.replace(next)
		}
	}
}

// replace ends the server of a name, and puts a fresh one in its place. h.mu is held.
func (h *Hub) replace(next source) {
	if h.closed {
		return
	}
	if h.durable[next.Name] == nil {
		h.durable[next.Name] = &durableParts{
			log:     h.openLog(next.Name),
			account: auth.NewAccount(h.services.Keyring, secretsKey(next.Name)+"/oauth"),
		}
	}
	s := &server{source: next, durableParts: h.durable[next.Name], hub: h}
	if next.plugin != nil {
		s.pluginSlots = make(chan struct{}, maxPluginChildren)
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if old := h.servers[next.Name]; old != nil {
		old.close()
		s.predecessor = &old.work
	}
	h.servers[next.Name] = s
	s.publish()
	s.connectInBackground()
}

// restart starts a server afresh.
func (h *Hub) restart(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.syncConfig()
	if h.servers[name] != nil {
		h.replace(h.servers[name].source)
	}
}
