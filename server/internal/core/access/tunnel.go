package access

import (
	"cmp"
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/config"
)

// Tunnel is the client that ChatGPT calls as.
const Tunnel = "tunnel"

// TunnelMode is the highest mode that the tunnel's client has, or will have.
func (t *Tokens) TunnelMode() control.Mode {
	token, _ := t.Get(Tunnel)
	return cmp.Or(token.MaxMode, control.ModeAsk)
}

// SetTunnelMode sets the highest mode of the tunnel's client, and makes the client if it is new.
func (t *Tokens) SetTunnelMode(ctx context.Context, mode control.Mode) error {
	if err := config.CheckMode(mode); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	c, known := t.byName[Tunnel]
	if !known {
		_, err := t.create(ctx, Tunnel, control.TokenLimits{MaxMode: mode})
		return err
	}
	if c.MaxMode == mode {
		return nil
	}
	c.MaxMode = mode
	return t.save(ctx, c)
}

// ForTunnel gives a secret that lasts while this process does. A client of
// that name that was made without a highest mode gets "ask".
func (t *Tokens) ForTunnel(ctx context.Context) (secret string, err error) {
	if err := t.SetTunnelMode(ctx, t.TunnelMode()); err != nil {
		return "", err
	}
	token, err := t.ForBridge(ctx, Tunnel)
	return token.Secret, err
}
