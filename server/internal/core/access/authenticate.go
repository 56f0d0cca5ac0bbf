package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/atomicfile"
	"deskhand/server/internal/state/store"
)

func loadOrCreateKey(path string) ([]byte, error) {
	key, err := os.ReadFile(path)
	unreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
	if len(key) > 0 || unreadable {
		return key, err
	}
	key = []byte(rand.Text() + rand.Text())
	return key, atomicfile.Write(path, key)
}

// Sign gives an HMAC that only this Deskhand can make.
func (t *Tokens) Sign(secret string) string {
	mac := hmac.New(sha256.New, t.key)
	mac.Write([]byte(secret))
	return hex.EncodeToString(mac.Sum(nil))
}

// NewSecret makes a secret that the log and the activity record recognise and mask.
func NewSecret() string { return SecretPrefix + strings.ToLower(rand.Text()+rand.Text()[:14]) }

// Authenticate returns the client that a secret belongs to, if it may call.
func (t *Tokens) Authenticate(secret string) (control.Token, error) {
	token, err := t.findBySecret(secret)
	if err == nil && time.Since(token.LastSeen) > lastSeenPrecision {
		t.updateLastSeen(token.Name)
	}
	return token, err
}

// lastSeenPrecision is how exact LastSeen is, so that few requests write it.
const lastSeenPrecision = time.Minute

func (t *Tokens) updateLastSeen(name string) {
	t.mu.Lock()
	c := t.byName[name]
	c.LastSeen = time.Now().Truncate(time.Millisecond)
	t.byName[name] = c
	t.mu.Unlock()
	// A failed write is no reason to refuse the request. It is tried again in a minute.
	_, _ = t.db.Change(context.Background(), `UPDATE tokens SET last_seen = ? WHERE name = ?`,
		store.Millis(c.LastSeen), name)
	t.onChange()
}

// Holds reports whether a secret lets its bearer in as the named client.
func (t *Tokens) Holds(name, secret string) bool {
	token, err := t.findBySecret(secret)
	return err == nil && token.Name == name
}

func (t *Tokens) findBySecret(secret string) (control.Token, error) {
	signed := []byte(t.Sign(secret))
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, c := range t.byName {
		isToken := hmac.Equal(signed, []byte(c.hmac))
		isBridgeSecret := c.bridgeSecret != "" && hmac.Equal([]byte(secret), []byte(c.bridgeSecret))
		if isToken || isBridgeSecret {
			return c.Token, Usable(c.Token)
		}
	}
	return control.Token{}, fault.Errorf(fault.Denied, "the token is not known").
		WithHint("Make one with: deskhand token create --name NAME")
}

// Usable returns an error if a token is revoked or has expired.
func Usable(token control.Token) error {
	switch {
	case !token.RevokedAt.IsZero():
		return fault.Errorf(fault.Denied, "the token of %s was revoked", token.Name).
			WithHint("The user can let it in again with: deskhand token regenerate %s", token.Name)
	case !token.ExpiresAt.IsZero() && time.Now().After(token.ExpiresAt):
		return fault.Errorf(fault.Denied, "the token of %s has expired", token.Name).
			WithHint("The user can make a new one with: deskhand token create --name %s", token.Name)
	}
	return nil
}
