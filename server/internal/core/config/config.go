// Package config reads and edits config.json, and lays the environment and
// the flags over it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"deskhand/desktop/keys"
	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/fs/fspath"
)

const profileVariable = "MCP_TOOL_PROFILE"

// Overrides are the flags. An empty one leaves the setting to the
// environment, the file or the default, in that order.
type Overrides struct {
	Listen       string
	PanelListen  string
	Mode         control.Mode
	Profile      string
	ApprovalWait string
	Sandbox      string
	StartMode    control.StartMode
	// Workspaces are opened beside those of the file.
	Workspaces []string
}

// Config is the settings in force. It is never changed once made.
type Config struct {
	Listen       string
	PanelListen  string
	Mode         control.Mode
	Profile      string
	ApprovalWait time.Duration
	Workspaces   []control.Workspace // resolved
	Denied       []policy.DenyRule
	StartMode    control.StartMode
	Tunnel       control.TunnelSettings

	// Sandbox is false if the user has turned it off.
	Sandbox bool
	// RequireMCPAuth is false if a client may call without a token.
	RequireMCPAuth bool
	// SecretPatterns match the user's own kinds of secret.
	SecretPatterns []*regexp.Regexp
	// LanguageServers replaces a language's command line. An empty one turns its server off.
	LanguageServers map[string][]string
	// StopHotkey stops all input from agents.
	StopHotkey keys.Chord
	// Browser is the program of a Chromium browser. If empty, one is looked for.
	Browser string
	// SelfHealing lets rules fire on a failure, and SelfHealingDestructive lets those run commands and delete.
	SelfHealing, SelfHealingDestructive bool
	// CodeExecution lets clients run scripts.
	CodeExecution bool
	// CodexCommand is Codex's command line. If empty, it is looked for.
	CodexCommand []string
	// Servers are the upstream servers.
	Servers []control.ServerEntry
}

func build(f file, flags Overrides) (*Config, error) {
	c := &Config{
		Listen:      cmp.Or(flags.Listen, f.Listen, "127.0.0.1:8765"),
		PanelListen: cmp.Or(flags.PanelListen, f.PanelListen, "127.0.0.1:8766"),
		Mode:        cmp.Or(flags.Mode, f.Mode, control.ModeAuto),
		Profile:     cmp.Or(flags.Profile, os.Getenv(profileVariable), f.Profile, catalog.DefaultProfile),
		Workspaces:  []control.Workspace{},

		RequireMCPAuth:         f.RequireMCPAuth == nil || *f.RequireMCPAuth,
		LanguageServers:        f.LanguageServers,
		Browser:                f.Browser,
		SelfHealing:            f.SelfHealing,
		SelfHealingDestructive: f.SelfHealingDestructive,
		CodeExecution:          f.CodeExecution,
		CodexCommand:           f.CodexCommand,
		Servers:                f.Servers.entries,
	}
	var waitErr error
	c.ApprovalWait, waitErr = parseWait(cmp.Or(flags.ApprovalWait, string(f.ApprovalWait), "40s"))
	problems := []error{
		checkLoopback("listen", c.Listen),
		checkLoopback("panel_listen", c.PanelListen),
		CheckMode(c.Mode),
		catalog.CheckProfile(c.Profile),
		waitErr,
		lsp.CheckConfig(f.LanguageServers),
	}
	problems = append(problems, c.setTunnel(f, flags), c.setSandbox(cmp.Or(flags.Sandbox, f.Sandbox, "on")))
	for _, entry := range f.Workspaces {
		problems = append(problems, c.addWorkspace(control.Workspace(entry)))
	}
	for _, path := range flags.Workspaces {
		problems = append(problems, c.addWorkspace(control.Workspace{Path: path}))
	}
	for _, pattern := range f.DenyPaths {
		rule, err := policy.NewDenyRule(pattern, fspath.ResolveTyped, os.Getenv)
		c.Denied = append(c.Denied, rule)
		problems = append(problems, err)
	}
	for _, pattern := range f.SecretPatterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			problems = append(problems, fmt.Errorf("secret_patterns: %w", err))
		}
		c.SecretPatterns = append(c.SecretPatterns, compiled)
	}
	var err error
	c.StopHotkey, err = keys.Parse(cmp.Or(f.StopHotkey, "ctrl+alt+shift+escape"))
	if err != nil {
		problems = append(problems, fmt.Errorf("stop_hotkey: %w", err))
	}
	return c, errors.Join(problems...)
}

func (c *Config) setSandbox(setting string) error {
	c.Sandbox = setting == "on"
	if setting != "on" && setting != "off" {
		return fmt.Errorf(`sandbox must be "on" or "off", not %q`, setting)
	}
	return nil
}

func (c *Config) addWorkspace(workspace control.Workspace) error {
	path, err := ResolveWorkspace(workspace.Path)
	if err != nil {
		return err
	}
	workspace.Path = path
	isSame := func(other control.Workspace) bool { return fspath.Same(other.Path, path) }
	if !slices.ContainsFunc(c.Workspaces, isSame) {
		c.Workspaces = append(c.Workspaces, workspace)
	}
	return nil
}
