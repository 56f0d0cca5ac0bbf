package control

import (
	"context"
	"net/http"
	"net/url"
)

// PluginManifest is a plugin's deskhand-plugin.json. Its texts are untrusted.
type PluginManifest struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	// Command is a file of the plugin's, such as ./server, or a program on the PATH, such as node.
	Command string            `json:"command"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// TimeoutSec ends a call. Zero is 30 seconds.
	TimeoutSec  int               `json:"timeout_sec,omitempty"`
	Permissions PluginPermissions `json:"permissions,omitzero"`
	Scopes      PluginScopes      `json:"scopes,omitzero"`
}

// PluginPermissions are what a plugin may have beside its own folder and its runtime.
type PluginPermissions struct {
	// Data is a folder of its own that lasts from call to call.
	Data bool `json:"data,omitempty"`
	// Network is all of the network, with this computer's ports.
	Network bool `json:"network,omitempty"`
}

// PluginScopes are the user's folders, files and loopback ports that a plugin may reach.
type PluginScopes struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	Ports []uint16 `json:"ports,omitempty"`
}

// Plugin is one that is installed, or would be. Its tools and its health are those of the Server of its name.
type Plugin struct {
	// Its scopes are resolved.
	PluginManifest
	SHA256    string `json:"sha256"`
	Files     int    `json:"files"`
	SizeBytes int64  `json:"size_bytes"`
	// Unconfined says that the user lets it run where it cannot be confined.
	Unconfined bool `json:"unconfined,omitempty"`
	// Launch and Notes say in words what runs, and what it can reach.
	Launch string   `json:"launch,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// WhyNotConfined is set where it cannot be.
	WhyNotConfined string `json:"why_not_confined,omitempty"`
	// Replaces, in a dry run, says that a plugin of its name is installed.
	Replaces bool `json:"replaces,omitempty"`
}

// PluginInstall asks for a folder to be installed.
type PluginInstall struct {
	Dir string `json:"dir"`
	// DryRun only checks and describes it. Otherwise SHA256, if set, is the one that the user was shown.
	DryRun bool   `json:"dry_run,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	// Replace lets it take the place, and the data, of a plugin of its name.
	Replace    bool `json:"replace,omitempty"`
	Unconfined bool `json:"unconfined,omitempty"`
}

// PluginChange says whether a plugin may run where it cannot be confined.
type PluginChange struct {
	Unconfined bool `json:"unconfined"`
}

// Plugins lists the installed plugins, by name.
func (c *Client) Plugins(ctx context.Context) ([]Plugin, error) {
	return fetch[[]Plugin](ctx, c, http.MethodGet, "/plugins", nil)
}

// InstallPlugin checks, copies and fingerprints a plugin, which starts in quarantine.
func (c *Client) InstallPlugin(ctx context.Context, request PluginInstall) (Plugin, error) {
	return fetch[Plugin](ctx, c, http.MethodPost, "/plugins", request)
}

// ChangePlugin saves the user's choice for a plugin.
func (c *Client) ChangePlugin(ctx context.Context, name string, change PluginChange) (Plugin, error) {
	return fetch[Plugin](ctx, c, http.MethodPatch, "/plugins/"+url.PathEscape(name), change)
}

// RemovePlugin deletes a plugin with its data, and forgets its approvals.
func (c *Client) RemovePlugin(ctx context.Context, name string) error {
	return c.send(ctx, http.MethodDelete, "/plugins/"+url.PathEscape(name), nil)
}
