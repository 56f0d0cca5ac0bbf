package control

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
)

// ServerKind is how an upstream server is reached.
type ServerKind string

// The kinds of server.
const (
	ServerStdio  ServerKind = "stdio"
	ServerHTTP   ServerKind = "http"
	ServerSSE    ServerKind = "sse"
	ServerPlugin ServerKind = "plugin"
)

// ServerEntry is a member of mcpServers. It has a Command or a URL.
type ServerEntry struct {
	Name string `json:"name,omitempty"`
	// Type may be empty: a URL is then tried as streamable HTTP, and as SSE.
	Type    ServerKind        `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Sandbox *Sandbox          `json:"sandbox,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   *ServerOAuth      `json:"oauth,omitempty"`
	// TimeoutSec ends a call. Zero is ten minutes.
	TimeoutSec int  `json:"timeout_sec,omitempty"`
	Disabled   bool `json:"disabled,omitempty"`
}

// Sandbox is what a confined server may reach beside its own program.
type Sandbox struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Ports are TCP ports of this computer. Network is all of the network.
	Ports   []uint16 `json:"ports,omitempty"`
	Network bool     `json:"network,omitempty"`
}

// ServerOAuth is for an authorization server that does not register clients by itself.
type ServerOAuth struct {
	ClientID     string   `json:"client_id,omitempty"`
	ClientSecret string   `json:"client_secret,omitempty"`
	Scopes       []string `json:"scopes,omitempty"`
	// RedirectPort is that of http://127.0.0.1:PORT/callback. Zero is any.
	RedirectPort int `json:"redirect_port,omitempty"`
}

// ServerState is how the connection to a server stands.
type ServerState string

// The states of a server. One that is idle starts when it is used, as a plugin does.
const (
	ServerDisabled   ServerState = "disabled"
	ServerIdle       ServerState = "idle"
	ServerConnecting ServerState = "connecting"
	ServerConnected  ServerState = "connected"
	ServerNeedsLogin ServerState = "needs_login"
	ServerFailed     ServerState = "failed"
)

// The remedies for a server.
const (
	RemedyReviewServers Remedy = "review_servers"
	RemedyApproveTools  Remedy = "approve_tools"
	RemedyLogin         Remedy = "login"
	RemedyEnable        Remedy = "enable"
)

// Server is an upstream server or a plugin. It holds no secret. Its texts are
// untrusted: pass them through Visible.
type Server struct {
	Name string     `json:"name"`
	Kind ServerKind `json:"kind"`
	// Launch is its exact command, or its URL. Notes are all else that decides what runs.
	Launch string      `json:"launch"`
	Notes  []string    `json:"notes,omitempty"`
	State  ServerState `json:"state"`
	Health Health      `json:"health"`
	// Quarantined says that none of its tools has been approved.
	Quarantined bool `json:"quarantined"`
	// Tools counts those that clients can call, and HeldTools those that wait for approval.
	Tools     int `json:"tools"`
	HeldTools int `json:"held_tools"`
}

// PinState says how a tool compares with what the user approved.
type PinState string

// The states of a tool. One that is new or changed is held back.
const (
	ToolApproved PinState = "approved"
	ToolNew      PinState = "new"
	ToolChanged  PinState = "changed"
)

// ServerTool is a tool as its server now describes it. Its texts are
// untrusted: pass each line through Visible.
type ServerTool struct {
	Server      string          `json:"server"`
	Name        string          `json:"name"`
	State       PinState        `json:"state"`
	Risk        Permission      `json:"risk"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	SHA256      string          `json:"sha256"`
	// Flags say, a sentence each, what is suspicious about it.
	Flags []string `json:"flags,omitempty"`
	// Diff is unified, from what was approved (or nothing) to all that is pinned now.
	Diff string `json:"diff,omitempty"`
}

// ToolApproval names the tools that the user was shown, each with its SHA256.
type ToolApproval struct {
	Tools map[string]string `json:"tools"`
}

// ServerImport asks for the servers in an AI client's config.
type ServerImport struct {
	App string `json:"app"`
	// Names picks some of them. Empty is all.
	Names []string `json:"names,omitempty"`
	// DryRun only lists them. Disabled adds them without starting them.
	DryRun   bool `json:"dry_run,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
}

// ImportedServer is what became of one of a client's servers.
type ImportedServer struct {
	Name   string   `json:"name"`
	Launch string   `json:"launch,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Skipped says why it is not brought over.
	Skipped string `json:"skipped,omitempty"`
}

// ServerLogin is a login that waits for the user.
type ServerLogin struct {
	// URL is the page to open in the user's browser. It is http or https.
	URL string `json:"url"`
}

func serverRoute(name, rest string) string { return "/servers/" + url.PathEscape(name) + rest }

// Servers lists the upstream servers and plugins, by name.
func (c *Client) Servers(ctx context.Context) ([]Server, error) {
	return fetch[[]Server](ctx, c, http.MethodGet, "/servers", nil)
}

// Server describes one.
func (c *Client) Server(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodGet, serverRoute(name, ""), nil)
}

// AddServer saves a server, with its secrets in the keyring, and starts it in
// quarantine. The caller has shown the user its command.
func (c *Client) AddServer(ctx context.Context, entry ServerEntry) (Server, error) {
	return fetch[Server](ctx, c, http.MethodPost, "/servers", entry)
}

// ImportServers adds the servers of an AI client. env is as for Apps.
func (c *Client) ImportServers(ctx context.Context, request ServerImport, env ...string) ([]ImportedServer, error) {
	return fetch[[]ImportedServer](ctx, c, http.MethodPost, "/server-imports?"+url.Values{"env": env}.Encode(), request)
}

// RemoveServer ends a server and forgets its approvals and secrets.
func (c *Client) RemoveServer(ctx context.Context, name string) error {
	return c.send(ctx, http.MethodDelete, serverRoute(name, ""), nil)
}

// EnableServer lets a server run.
func (c *Client) EnableServer(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodPost, serverRoute(name, "/enable"), nil)
}

// DisableServer ends a server and hides its tools. Its approvals are kept.
func (c *Client) DisableServer(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodPost, serverRoute(name, "/disable"), nil)
}

// RestartServer connects afresh, and waits for the outcome.
func (c *Client) RestartServer(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodPost, serverRoute(name, "/restart"), nil)
}

// QuarantineServer takes back the approval of all of a server's tools.
func (c *Client) QuarantineServer(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodPost, serverRoute(name, "/quarantine"), nil)
}

// ServerTools lists a server's tools as last seen. With refresh it asks the
// server first, connecting if it must.
func (c *Client) ServerTools(ctx context.Context, name string, refresh bool) ([]ServerTool, error) {
	route := serverRoute(name, "/tools?refresh="+strconv.FormatBool(refresh))
	return fetch[[]ServerTool](ctx, c, http.MethodGet, route, nil)
}

// ServerDiffs lists only the tools that are held back.
func (c *Client) ServerDiffs(ctx context.Context, name string) ([]ServerTool, error) {
	return fetch[[]ServerTool](ctx, c, http.MethodGet, serverRoute(name, "/diffs"), nil)
}

// SearchServerTools finds approved tools of all servers, the best first.
func (c *Client) SearchServerTools(ctx context.Context, query string) ([]ServerTool, error) {
	return fetch[[]ServerTool](ctx, c, http.MethodGet, "/server-tools?q="+url.QueryEscape(query), nil)
}

// ApproveTools pins tools. If one has changed since it was shown, it is a
// conflict and none is approved.
func (c *Client) ApproveTools(ctx context.Context, name string, shown []ServerTool) (Server, error) {
	approval := ToolApproval{Tools: map[string]string{}}
	for _, t := range shown {
		approval.Tools[t.Name] = t.SHA256
	}
	return fetch[Server](ctx, c, http.MethodPost, serverRoute(name, "/approve"), approval)
}

// ServerLog returns the last lines of a server's log, oldest first.
func (c *Client) ServerLog(ctx context.Context, name string, lines int) ([]string, error) {
	return fetch[[]string](ctx, c, http.MethodGet, serverRoute(name, "/logs?lines="+strconv.Itoa(lines)), nil)
}

// BeginLogin starts an OAuth login. The caller opens its URL.
func (c *Client) BeginLogin(ctx context.Context, name string) (ServerLogin, error) {
	return fetch[ServerLogin](ctx, c, http.MethodPost, serverRoute(name, "/login"), nil)
}

// AwaitLogin waits until the login that was begun last has ended.
func (c *Client) AwaitLogin(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodGet, serverRoute(name, "/login"), nil)
}

// Logout forgets a server's OAuth tokens.
func (c *Client) Logout(ctx context.Context, name string) (Server, error) {
	return fetch[Server](ctx, c, http.MethodDelete, serverRoute(name, "/login"), nil)
}
