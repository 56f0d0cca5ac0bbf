package domain

import (
	"context"
	"log/slog"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/keyring"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/results"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/task"
	"deskhand/server/internal/state/undo"
	"deskhand/server/internal/work/notice"
	"deskhand/server/internal/work/rewind"
)

// Services are the shared parts that a domain may build on.
type Services struct {
	Version string
	// Home is the folder of the state, resolved.
	Home string
	// Private says that the server only lends its state to one command, for a moment.
	Private bool
	Log     *slog.Logger
	Events  *api.Events
	Config  *config.Live

	DB        *store.DB
	Journal   *journal.Journal
	UndoStore *undo.Store
	Recovery  *recovery.Service
	Tasks     *task.Store
	// Rewinds reviews tasks, and plans taking any operations back.
	Rewinds *rewind.Service
	// Notices tell the user of what sandboxed commands have deleted.
	Notices *notice.Board
	Results *results.Store
	Keyring *keyring.Ring

	Gate      tool.Gate
	Catalog   *catalog.Catalog
	Approvals *approval.Desk
	Clients   *access.Manager
	// Runner runs commands, as jobs that outlive Deskhand. A program that is to
	// end with Deskhand is started with worker.Tether instead. Either way the
	// server knows its processes, and refuses them the operator's API.
	Runner *command.Runner
	// CodeIndex caches the outlines of source files.
	CodeIndex *codebase.Index

	Ports Ports
	// Status may be called only once every domain is open.
	Status func(context.Context) control.Status
	// AppServers lists the MCP servers in the config of an AI client, which the
	// variables in env may have moved.
	AppServers func(app string, env []string) ([]config.FoundServer, error)
}

// Ports knows where Deskhand listens.
type Ports interface {
	// IsOwn reports whether Deskhand has listened on a port.
	IsOwn(port uint16) bool
	// IsOwnOrConfigured also knows the port of a Deskhand that is not listening yet.
	IsOwnOrConfigured(port uint16) bool
	// PanelURL is "" until the panel port is open.
	PanelURL() string
}
