// Package control is the operator's API: its types, its events and its Go
// client. The tray and the command line hold no logic of their own; they
// draw what this API says and send it what the user chose.
package control

import (
	"context"
	"net/http"
	"time"
)

// Mode is how much agents may do without asking.
type Mode string

// The modes, from the strictest.
const (
	ModeReadonly Mode = "readonly"
	ModeAsk      Mode = "ask"
	ModeAuto     Mode = "auto"
	ModeTrust    Mode = "trust"
)

// Modes lists the modes, from the strictest.
var Modes = []Mode{ModeReadonly, ModeAsk, ModeAuto, ModeTrust}

// State says whether the MCP port is open.
type State string

// The states of the server.
const (
	StateRunning State = "running"
	StateStopped State = "stopped"
)

// Level grades health.
type Level string

// The levels of health.
const (
	Healthy   Level = "healthy"
	Degraded  Level = "degraded"
	Unhealthy Level = "unhealthy"
)

// Health is the worst current problem, or that there is none.
type Health struct {
	Level      Level  `json:"level"`
	AdminState State  `json:"admin_state"` // what the user asked for
	Summary    string `json:"summary"`
	Detail     string `json:"detail,omitempty"`
	Action     string `json:"action,omitempty"` // what the user can do about it
	// Remedy names that, for a button.
	Remedy Remedy `json:"remedy,omitempty"`
	// Copy is what RemedyRestore would go back to.
	Copy *DatabaseCopy `json:"copy,omitempty"`
}

// Remedy is what puts a problem right.
type Remedy string

// The remedies.
const (
	RemedyStart       Remedy = "start"
	RemedyChangePort  Remedy = "change_port"
	RemedyRecover     Remedy = "recover"
	RemedyEditConfig  Remedy = "edit_config"
	RemedyRestore     Remedy = "restore_database"
	RemedyReadLogs    Remedy = "read_logs"
	RemedyWorkspaces  Remedy = "review_workspaces"
	RemedyStateFolder Remedy = "open_state_folder"
)

// Status is the server at a glance.
type Status struct {
	State            State       `json:"state"`
	PID              int         `json:"pid"`
	Version          string      `json:"version"`
	MCPURL           string      `json:"mcp_url"`
	PanelURL         string      `json:"panel_url"`
	Health           Health      `json:"health"`
	Mode             Mode        `json:"mode"`
	Profile          string      `json:"profile"`
	Workspaces       []Workspace `json:"workspaces"`
	WaitingApprovals int         `json:"waiting_approvals"`
	RunningCalls     int         `json:"running_calls"`
	Input            Input       `json:"input"`
	GUI              bool        `json:"gui"` // whether pop-ups can be shown
	// Notices counts those of deleted files.
	Notices int `json:"notices,omitempty"`
	// Icon says that a tray icon without windows leads to the web panel.
	Icon bool `json:"icon,omitempty"`
	// Fresh says that there is neither a workspace nor a client yet.
	Fresh     bool      `json:"fresh,omitempty"`
	Home      string    `json:"home"`
	StartedAt time.Time `json:"started_at"`
}

// ModeChange is the body of SetMode.
type ModeChange struct {
	Mode Mode `json:"mode"`
}

// Status reports the server's state.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, c, http.MethodGet, "/status", nil)
}

// Start opens the MCP port.
func (c *Client) Start(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, c, http.MethodPost, "/start", nil)
}

// Stop denies what is waiting, cancels running calls and closes the MCP port.
func (c *Client) Stop(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, c, http.MethodPost, "/stop", nil)
}

// Restart is Stop, then Start.
func (c *Client) Restart(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, c, http.MethodPost, "/restart", nil)
}

// Quit ends the program.
func (c *Client) Quit(ctx context.Context) error {
	return c.send(ctx, http.MethodPost, "/quit", nil)
}

// Show asks the tray app to raise its window.
func (c *Client) Show(ctx context.Context) error {
	return c.send(ctx, http.MethodPost, "/show", nil)
}

// SetMode changes the mode from the next call on, and saves it.
func (c *Client) SetMode(ctx context.Context, mode Mode) (Status, error) {
	return fetch[Status](ctx, c, http.MethodPut, "/mode", ModeChange{Mode: mode})
}
