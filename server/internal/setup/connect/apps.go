// Package connect adds Deskhand to the configs of AI clients, and takes it
// out again. It changes no other byte of them.
package connect

import (
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// app is what Deskhand knows of an AI client.
type app struct {
	id, name string
	// program is its command, if it has one.
	program string
	// locate gives its config, and the folder that it makes when it first runs.
	locate func(Machine) (config, folder string)
	format format
	// entry spells a URL and its headers as the app wants them. Nil is stdio.
	entry   func(url string, headers map[string]string) entry
	restart string
}

func typedURL(url string, headers map[string]string) entry {
	return entry{Type: "http", URL: url, Headers: headers}
}

func plainURL(url string, headers map[string]string) entry { return entry{URL: url, Headers: headers} }

func configIn(folder, name string) (config, _ string) { return filepath.Join(folder, name), folder }

var apps = []app{
	{
		id:      "claude-desktop",
		name:    "Claude Desktop",
		format:  jsonFormat("mcpServers"),
		locate:  func(m Machine) (string, string) { return configIn(m.claudeDesktop(), "claude_desktop_config.json") },
		restart: "Quit Claude Desktop, from its tray or menu bar icon too, and start it again.",
	},
	{
		id:      "claude-code",
		name:    "Claude Code",
		program: "claude",
		format:  jsonFormat("mcpServers"),
		entry:   typedURL,
		locate: func(m Machine) (string, string) {
			config := filepath.Join(m.folder("CLAUDE_CONFIG_DIR", m.home()), ".claude.json")
			return config, m.folder("CLAUDE_CONFIG_DIR", m.home(), ".claude")
		},
		restart: "Restart any Claude Code session that is open.",
	},
	{
		id:      "cursor",
		name:    "Cursor",
		program: "cursor",
		format:  jsonFormat("mcpServers"),
		entry:   plainURL,
		locate:  func(m Machine) (string, string) { return configIn(filepath.Join(m.home(), ".cursor"), "mcp.json") },
		restart: "Restart Cursor if its MCP settings do not show the change.",
	},
	{
		id:      "vscode",
		name:    "VS Code",
		program: "code",
		format:  jsonFormat("servers"),
		entry:   typedURL,
		locate: func(m Machine) (string, string) {
			return configIn(filepath.Join(m.settings(), "Code", "User"), "mcp.json")
		},
		restart: "VS Code needs no restart. It may ask whether you trust the server.",
	},
	{
		id:      "codex",
		name:    "Codex",
		program: "codex",
		format:  tomlFormat("mcp_servers"),
		entry:   func(url string, headers map[string]string) entry { return entry{URL: url, HTTPHeaders: headers} },
		locate: func(m Machine) (string, string) {
			return configIn(m.folder("CODEX_HOME", m.home(), ".codex"), "config.toml")
		},
		restart: "Restart Codex if it is open.",
	},
	{
		id:      "gemini",
		name:    "Gemini CLI",
		program: "gemini",
		format:  jsonFormat("mcpServers"),
		entry:   func(url string, headers map[string]string) entry { return entry{HTTPURL: url, Headers: headers} },
		locate: func(m Machine) (string, string) {
			return configIn(filepath.Join(m.folder("GEMINI_CLI_HOME", m.home()), ".gemini"), "settings.json")
		},
		restart: "Restart Gemini CLI if it is open.",
	},
	{
		id:      "windsurf",
		name:    "Windsurf",
		program: "windsurf",
		format:  jsonFormat("mcpServers"),
		entry:   func(url string, headers map[string]string) entry { return entry{ServerURL: url, Headers: headers} },
		locate: func(m Machine) (string, string) {
			return configIn(filepath.Join(m.home(), ".codeium", "windsurf"), "mcp_config.json")
		},
		restart: "Refresh the MCP servers in Windsurf, or restart it.",
	},
	{
		id:      "zed",
		name:    "Zed",
		program: "zed",
		format:  jsonFormat("context_servers"),
		entry:   plainURL,
		locate:  func(m Machine) (string, string) { return configIn(m.zed(), "settings.json") },
		restart: "Zed needs no restart.",
	},
}

// IDs names the apps.
func IDs() []string {
	ids := make([]string, len(apps))
	for i, a := range apps {
		ids[i] = a.id
	}
	return ids
}

func appNamed(id string) (app, error) {
	if i := slices.Index(IDs(), id); i >= 0 {
		return apps[i], nil
	}
	return app{}, fault.Errorf(fault.NotFound, "there is no client %.40q; the nearest is %s",
		id, tool.Nearest(id, IDs())).
		WithHint("Deskhand can connect %s. Give any other client the MCP URL, or a token.", strings.Join(IDs(), ", "))
}
