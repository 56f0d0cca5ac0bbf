package control

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Connection says what an AI client's config holds of Deskhand.
type Connection string

// The states of a connection.
const (
	NotConnected Connection = "not_connected"
	Connected    Connection = "connected"
	// Outdated is an entry that would not work as it is, such as one with an
	// old port or a revoked token. Connecting again mends it.
	Outdated Connection = "outdated"
	// Unreadable is a config that Deskhand will not edit until it is mended.
	Unreadable Connection = "unreadable"
)

// App is an AI client whose config Deskhand knows how to edit.
type App struct {
	ID         string     `json:"id"`   // such as claude-code; also the name of its token
	Name       string     `json:"name"` // such as Claude Code
	Installed  bool       `json:"installed"`
	Connection Connection `json:"connection"`
	// Problem says why it is outdated or unreadable.
	Problem    string    `json:"problem,omitempty"`
	Transport  Transport `json:"transport"`
	ConfigPath string    `json:"config_path"`
	// RestartNote says what the user must do before the app sees a change.
	RestartNote string `json:"restart_note"`
	// LastSeen is its last request.
	LastSeen time.Time `json:"last_seen,omitzero"`
}

// AppChange is the outcome of connecting or disconnecting an App.
type AppChange struct {
	App
	// Changed is false if the config was already as asked.
	Changed bool   `json:"changed"`
	Backup  string `json:"backup,omitempty"` // a copy of the config as it was
	// Notes are what else the user should know.
	Notes []string `json:"notes,omitempty"`
}

// AppEntry is what connecting would add to an App's config.
type AppEntry struct {
	ConfigPath string `json:"config_path"`
	// Text has a placeholder for the token, since showing it makes none.
	Text string `json:"text"`
}

// AppVariables are the environment variables that say where apps keep their
// configs. The methods below take NAME=value entries for them, to use in place
// of the server's own.
var AppVariables = []string{
	"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME",
	"GEMINI_CLI_HOME",
}

// Apps lists the AI clients that Deskhand can connect, installed or not.
func (c *Client) Apps(ctx context.Context, env ...string) ([]App, error) {
	return fetch[[]App](ctx, c, http.MethodGet, appRoute("", env), nil)
}

// Connect gives an app its own token and adds Deskhand to its config.
func (c *Client) Connect(ctx context.Context, id string, env ...string) (AppChange, error) {
	return fetch[AppChange](ctx, c, http.MethodPut, appRoute("/"+url.PathEscape(id)+"/connection", env), nil)
}

// Disconnect takes Deskhand out of an app's config and revokes its token.
func (c *Client) Disconnect(ctx context.Context, id string, env ...string) (AppChange, error) {
	return fetch[AppChange](ctx, c, http.MethodDelete, appRoute("/"+url.PathEscape(id)+"/connection", env), nil)
}

// AppEntry shows what Connect would add, and changes nothing.
func (c *Client) AppEntry(ctx context.Context, id string, env ...string) (AppEntry, error) {
	return fetch[AppEntry](ctx, c, http.MethodGet, appRoute("/"+url.PathEscape(id)+"/entry", env), nil)
}

func appRoute(rest string, env []string) string {
	return "/apps" + rest + "?" + url.Values{"env": env}.Encode()
}
