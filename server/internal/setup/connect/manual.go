package connect

import (
	"context"
	"encoding/json"
	"fmt"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// serverEntry is an entry of mcpServers, as most clients spell it.
type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// NewClientConfig makes a client, and an entry for the user to paste into its config.
func (s *Service) NewClientConfig(ctx context.Context, wanted control.ClientConfig) (control.ClientConfig, error) {
	if wanted.Transport != control.HTTP && wanted.Transport != control.Stdio {
		return wanted, fault.Errorf(fault.InvalidArgument, "the transport must be http or stdio, not %q",
			wanted.Transport)
	}
	url, err := s.URL()
	if err != nil && wanted.Transport == control.HTTP {
		return wanted, err
	}
	for n := 1; ; n++ {
		wanted.Client = fmt.Sprintf("client-%d", n)
		if _, err := s.Tokens.Get(wanted.Client); err != nil {
			break // the name is free
		}
	}
	token, err := s.Tokens.Create(ctx, wanted.Client, control.TokenLimits{})
	if err != nil {
		return wanted, err
	}
	entry := serverEntry{Type: "http", URL: url, Headers: map[string]string{"Authorization": "Bearer " + token.Secret}}
	if wanted.Transport == control.Stdio {
		entry = serverEntry{Command: s.Program, Args: []string{"stdio", "--client", wanted.Client}, Env: s.BridgeEnv}
	}
	text, err := json.MarshalIndent(map[string]map[string]serverEntry{"mcpServers": {"deskhand": entry}}, "", "  ")
	wanted.Text = string(text)
	return wanted, err
}
