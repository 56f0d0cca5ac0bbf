package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/internal/host/process/proc"
)

func TestWhereConfigsAre(t *testing.T) {
	root := t.TempDir()
	err := os.MkdirAll(filepath.Join(root, "store/Packages/Claude_pzs8/LocalCache/Roaming/Claude"), 0o755)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ id, os, env, want string }{
		{"claude-desktop", "windows", "APPDATA=roaming", "roaming/Claude/claude_desktop_config.json"},
		{
			"claude-desktop", "windows", "LOCALAPPDATA=store",
			"store/Packages/Claude_pzs8/LocalCache/Roaming/Claude/claude_desktop_config.json",
		},
		{"claude-desktop", "darwin", "", "home/Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude-desktop", "linux", "", "home/.config/Claude/claude_desktop_config.json"},
		{"claude-code", "windows", "", "profile/.claude.json"},
		{"claude-code", "linux", "CLAUDE_CONFIG_DIR=other", "other/.claude.json"},
		{"cursor", "darwin", "", "home/.cursor/mcp.json"},
		{"vscode", "windows", "", "profile/AppData/Roaming/Code/User/mcp.json"},
		{"vscode", "darwin", "XDG_CONFIG_HOME=xdg", "home/Library/Application Support/Code/User/mcp.json"},
		{"vscode", "linux", "XDG_CONFIG_HOME=xdg", "xdg/Code/User/mcp.json"},
		{"codex", "windows", "", "profile/.codex/config.toml"},
		{"codex", "linux", "CODEX_HOME=other", "other/config.toml"},
		{"gemini", "linux", "GEMINI_CLI_HOME=other", "other/.gemini/settings.json"},
		{"windsurf", "windows", "", "profile/.codeium/windsurf/mcp_config.json"},
		{"zed", "windows", "APPDATA=roaming", "roaming/Zed/settings.json"},
		{"zed", "darwin", "XDG_CONFIG_HOME=xdg", "home/.config/zed/settings.json"},
		{"zed", "linux", "XDG_CONFIG_HOME=xdg", "xdg/zed/settings.json"},
	} {
		env := strings.Fields("HOME=home USERPROFILE=profile " + test.env)
		for i, entry := range env {
			env[i] = strings.Replace(entry, "=", "="+root+string(filepath.Separator), 1)
		}
		a, err := appNamed(test.id)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := a.locate(Machine{OS: test.os, Env: proc.NewEnv(env)}); got != filepath.Join(root, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
