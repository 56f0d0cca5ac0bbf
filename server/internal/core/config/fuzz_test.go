package config

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func FuzzSettingsAreSafeOrRefused(f *testing.F) {
	f.Add(`{"listen": "[::1]:1", "approval_wait": 9, "mode": "ask", "deny_paths": ["**/a{b,c}", "~/x"], "stop_hotkey": "ctrl+f1", "secret_patterns": ["a+"]}`)
	f.Add(`{"workspaces": ["/", {"path": "~"}], "tunnel": {"enabled": true}, "language_servers": {"go": []}, "mcpServers": {"a": {"command": "a"}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		parsed, err := parse([]byte(content))
		if err != nil {
			return
		}
		settings, err := build(parsed, Overrides{})
		if err != nil {
			return
		}
		for _, address := range []string{settings.Listen, settings.PanelListen} {
			if at, err := netip.ParseAddrPort(address); err == nil && !at.Addr().IsLoopback() {
				t.Fatalf("it would listen on %s", address)
			}
		}
		if settings.ApprovalWait < 0 || settings.ApprovalWait > 10*time.Minute || CheckMode(settings.Mode) != nil ||
			slices.Contains(settings.SecretPatterns, nil) {
			t.Fatalf("it comes to %+v", settings)
		}
	})
}

func FuzzServerReadsBackAsItWasUnderstood(f *testing.F) {
	f.Add(`{"command": {"path": "a", "args": [1, true], "env": {"A": 2}}, "env_vars": ["B"], "sandbox": {"ports": [80]}, "enabled": false}`)
	f.Add(`{"type": "streamableHttp", "serverUrl": "https://a.test/mcp", "bearer_token_env_var": "T", "env_http_headers": {"X": "Y"}, "oauth": {"clientId": "a"}}`)
	f.Add(`{"command": "a", "sandbox": true, "env": null, "oauth": true}`)
	f.Fuzz(func(t *testing.T, raw string) {
		if !json.Valid([]byte(raw)) {
			return
		}
		entry, err := ParseServer("name", []byte(raw))
		if err != nil {
			return
		}
		first, _ := json.Marshal(entry)
		again, err := ParseServer("name", first)
		if second, _ := json.Marshal(again); err != nil || !bytes.Equal(first, second) {
			t.Fatalf("%s reads back as %s: %v", first, second, err)
		}
	})
}
