// Package access keeps who may call, and what the user has granted them.
package access

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/store"
)

// SecretPrefix starts every token, so that a leaked one can be recognised.
const SecretPrefix = "dh_"

// Tokens holds the clients. Only an HMAC of each secret is stored.
type Tokens struct {
	db       *store.DB
	key      []byte
	onChange func()

	mu     sync.RWMutex
	byName map[string]client
}

type client struct {
	control.Token
	hmac string
	// bridgeSecret is the stdio bridge's. It is never stored.
	bridgeSecret string
}

// OpenTokens loads the clients. The HMAC key is the file keyPath, made if
// missing. onChange must not block.
func OpenTokens(ctx context.Context, db *store.DB, keyPath string, onChange func()) (*Tokens, error) {
	key, err := loadOrCreateKey(keyPath)
	if err != nil {
		return nil, err
	}
	clients, err := store.Rows(ctx, db, scanClient,
		`SELECT name, hmac, limits, created_at, revoked_at, last_seen FROM tokens`)
	t := &Tokens{db: db, key: key, onChange: onChange, byName: map[string]client{}}
	for _, c := range clients {
		t.byName[c.Name] = c
	}
	return t, err
}

func scanClient(rows *sql.Rows) (client, error) {
	var c client
	var limits []byte
	var created, revoked, seen int64
	if err := rows.Scan(&c.Name, &c.hmac, &limits, &created, &revoked, &seen); err != nil {
		return c, err
	}
	c.CreatedAt = store.Time(created)
	c.RevokedAt = store.Time(revoked)
	c.LastSeen = store.Time(seen)
	err := json.Unmarshal(limits, &c.TokenLimits)
	return c, err
}

// List returns the clients by name.
func (t *Tokens) List() []control.Token {
	t.mu.RLock()
	defer t.mu.RUnlock()
	tokens := []control.Token{}
	for _, name := range slices.Sorted(maps.Keys(t.byName)) {
		tokens = append(tokens, t.byName[name].Token)
	}
	return tokens
}

// Get returns one client.
func (t *Tokens) Get(name string) (control.Token, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	c, err := t.get(name)
	return c.Token, err
}

func (t *Tokens) get(name string) (client, error) {
	c, ok := t.byName[name]
	if !ok {
		return c, fault.Errorf(fault.NotFound, "there is no token named %q", name).
			WithHint("deskhand token list shows them.")
	}
	return c, nil
}

// Create makes a client. A revoked or expired one gives up its name.
func (t *Tokens) Create(ctx context.Context, name string, limits control.TokenLimits) (control.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.create(ctx, name, limits)
}

func (t *Tokens) create(ctx context.Context, name string, limits control.TokenLimits) (control.Token, error) {
	if err := errors.Join(checkName(name), normalizeLimits(&limits)); err != nil {
		return control.Token{}, err
	}
	if old, ok := t.byName[name]; ok && Usable(old.Token) == nil {
		return control.Token{}, fault.Errorf(fault.AlreadyExists, "there is already a token named %q", name).
			WithHint("Choose another name, or give it a new secret with: deskhand token regenerate %s", name)
	}
	return t.issue(ctx, control.Token{
		Name:        name,
		TokenLimits: limits,
		CreatedAt:   time.Now().Truncate(time.Millisecond),
	})
}

// Regenerate gives a client a new secret, and lets a revoked one in again.
func (t *Tokens) Regenerate(ctx context.Context, name string) (control.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, err := t.get(name)
	if err != nil {
		return control.Token{}, err
	}
	c.RevokedAt = time.Time{}
	if err := Usable(c.Token); err != nil {
		return control.Token{}, err
	}
	return t.issue(ctx, c.Token)
}

func (t *Tokens) issue(ctx context.Context, token control.Token) (control.Token, error) {
	secret := NewSecret()
	t.recordWithdrawal(token.Name)
	err := t.save(ctx, client{Token: token, hmac: t.Sign(secret)})
	token.Secret = secret
	return token, err
}

// recordWithdrawal records that a name's current secret has ended, so that restoring a
// copy of the database cannot bring it back.
func (t *Tokens) recordWithdrawal(name string) {
	t.db.Withdraw(store.Withdrawal{Table: "tokens", Name: name, Value: t.byName[name].hmac})
}

// Revoke shuts a client out.
func (t *Tokens) Revoke(ctx context.Context, name string) (control.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, err := t.get(name)
	if err != nil {
		return control.Token{}, err
	}
	c.RevokedAt = time.Now().Truncate(time.Millisecond)
	t.recordWithdrawal(name)
	t.byName[name] = c // revoked at once, even if the save fails
	return c.Token, t.save(ctx, c)
}

// ForBridge gives a secret for a client that lasts while this process does.
// It makes the client if the name is new. An existing client keeps its limits.
func (t *Tokens) ForBridge(ctx context.Context, name string) (control.Token, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := t.byName[name]; !known {
		if _, err := t.create(ctx, name, control.TokenLimits{}); err != nil {
			return control.Token{}, err
		}
	}
	c := t.byName[name]
	if err := Usable(c.Token); err != nil {
		return control.Token{}, err
	}
	if c.bridgeSecret == "" {
		c.bridgeSecret = NewSecret()
		t.byName[name] = c
	}
	c.Secret = c.bridgeSecret
	return c.Token, nil
}

func (t *Tokens) save(ctx context.Context, c client) error {
	limits, err := json.Marshal(c.TokenLimits)
	if err != nil {
		return err
	}
	err = t.db.WriteDurably(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx,
			`REPLACE INTO tokens (name, hmac, limits, created_at, revoked_at, last_seen) VALUES (?, ?, ?, ?, ?, ?)`,
			c.Name, c.hmac, string(limits), store.Millis(c.CreatedAt), store.Millis(c.RevokedAt),
			store.Millis(c.LastSeen))
		return err
	})
	if err == nil {
		t.byName[c.Name] = c
	}
	t.onChange()
	return err
}
