// Package config reads and edits config.json, and lays the environment and
// the flags over it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"deskhand/desktop/keys"
	"deskhand/server/control"
	"deskhand/server/fault"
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
		checkLoopback("listen", c.Listen), checkLoopback("panel_listen", c.PanelListen),
		CheckMode(c.Mode), catalog.CheckProfile(c.Profile), waitErr, lsp.CheckConfig(f.LanguageServers),
	}
	problems = append(problems, c.setTunnel(f, flags))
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
	if c.StopHotkey, err = keys.Parse(cmp.Or(f.StopHotkey, "ctrl+alt+shift+escape")); err != nil {
		problems = append(problems, fmt.Errorf("stop_hotkey: %w", err))
	}
	return c, errors.Join(problems...)
}

func (c *Config) addWorkspace(workspace control.Workspace) (err error) {
	if workspace.Path, err = ResolveWorkspace(workspace.Path); err != nil {
		return err
	}
	if !slices.ContainsFunc(c.Workspaces, func(other control.Workspace) bool {
		return fspath.Same(other.Path, workspace.Path)
	}) {
		c.Workspaces = append(c.Workspaces, workspace)
	}
	return nil
}

// ResolveWorkspace resolves an absolute path that may be a workspace.
func ResolveWorkspace(typed string) (string, error) {
	path, err := fspath.Expand(typed)
	if err == nil && !filepath.IsAbs(path) {
		err = fmt.Errorf("the workspace %q is not an absolute path", typed)
	}
	if err == nil {
		path, err = fspath.Resolve(path, fspath.Options{})
	}
	if err != nil {
		return "", fault.Errorf(fault.InvalidArgument, "%v", err)
	}
	if home, _ := fspath.ResolveTyped("~"); fspath.IsRoot(path) || fspath.Within(path, home) {
		return "", fault.Errorf(fault.InvalidArgument,
			"%s holds your whole home or drive, which is too wide for a workspace", path).
			WithHint("Choose a project's folder.")
	}
	return path, nil
}

// CheckFolder reports a workspace that is not there.
func CheckFolder(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return fault.Errorf(fault.NotFound, "the workspace %s is not a folder that exists", path)
	}
	return nil
}

// CheckMode reports a mode that is not one.
func CheckMode(mode control.Mode) error {
	if !slices.Contains(control.Modes, mode) {
		return fault.Errorf(fault.InvalidArgument, "the mode must be one of %v, not %q", control.Modes, mode)
	}
	return nil
}

func checkLoopback(setting, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s must be an address and a port, such as 127.0.0.1:8765, not %q", setting, address)
	case !IsLoopback(host):
		return fmt.Errorf("%s must be a loopback address, such as 127.0.0.1, not %q", setting, address)
	}
	return nil
}

// IsLoopback reports whether a host names this computer and no other.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// parseWait reads a duration, or a number of seconds.
func parseWait(text string) (time.Duration, error) {
	wait, err := time.ParseDuration(text)
	if err != nil {
		wait, err = time.ParseDuration(text + "s")
	}
	if err != nil || wait < 0 || wait > 10*time.Minute {
		return 0, fmt.Errorf("approval_wait must be a time from 0s to 10m, such as 40s, not %q", text)
	}
	return wait, nil
}
