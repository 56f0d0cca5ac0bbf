package panel

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"maps"
	"sync"
	"time"

	"deskhand/server/internal/core/access"
	"deskhand/server/internal/state/store"
)

const (
	linkLifetime = 5 * time.Minute
	// A browser's session ends when it has not been used for this long.
	sessionIdle = 12 * time.Hour
)

// Keys says who may use the API on the panel port. It holds only hashes, so
// reading Deskhand's state or memory opens nothing. No MCP token is among them.
type Keys struct {
	db *store.DB

	mu  sync.Mutex
	key string
	// links and sessions map a hash to its expiry. They end with the program.
	links, sessions map[string]time.Time
	// valid ends when the keys are withdrawn, and with it their event streams.
	valid    context.Context
	withdraw context.CancelFunc
}

// OpenKeys loads the control key, if the user has made one.
func OpenKeys(ctx context.Context, db *store.DB) (*Keys, error) {
	k := &Keys{db: db}
	k.signOut()
	err := db.QueryRowContext(ctx, `SELECT sha256 FROM control_key`).Scan(&k.key)
	if !errors.Is(err, sql.ErrNoRows) {
		return k, err
	}
	return k, nil
}

func (k *Keys) signOut() {
	if k.withdraw != nil {
		k.withdraw()
	}
	k.links = map[string]time.Time{}
	k.sessions = map[string]time.Time{}
	k.valid, k.withdraw = context.WithCancel(context.Background())
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// issue adds a secret to a set, and drops those that have expired.
func issue(set map[string]time.Time, lifetime time.Duration) (secret string, expires time.Time) {
	maps.DeleteFunc(set, func(_ string, expires time.Time) bool { return time.Now().After(expires) })
	secret = access.NewSecret()
	expires = time.Now().Add(lifetime)
	set[hash(secret)] = expires
	return secret, expires
}

// NewLink makes the secret of a link that works once.
func (k *Keys) NewLink() (secret string, expires time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return issue(k.links, linkLifetime)
}

// redeem trades a link's secret for a session's.
func (k *Keys) redeem(link string) (session string, ok bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !time.Now().Before(k.links[hash(link)]) {
		return "", false
	}
	delete(k.links, hash(link))
	session, _ = issue(k.sessions, sessionIdle)
	return session, true
}

// admit reports whether a secret is the key or a session's, and for how long.
func (k *Keys) admit(secret string) (valid context.Context, ok bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	hashed := hash(secret)
	if time.Now().Before(k.sessions[hashed]) {
		k.sessions[hashed] = time.Now().Add(sessionIdle)
		return k.valid, true
	}
	return k.valid, hashed == k.key
}

// NewKey replaces the control key, and ends every session and link.
func (k *Keys) NewKey(ctx context.Context) (string, error) {
	secret := access.NewSecret()
	return secret, k.replace(ctx, hash(secret))
}

// RevokeKey is NewKey without a new key.
func (k *Keys) RevokeKey(ctx context.Context) error { return k.replace(ctx, "") }

func (k *Keys) replace(ctx context.Context, hashed string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.signOut()
	k.db.Withdraw(store.Withdrawal{Table: "control_key", Value: k.key})
	k.key = hashed // the old one ends now, even if the disk fails
	return k.db.WriteDurably(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `REPLACE INTO control_key VALUES (1, ?)`, hashed)
		return err
	})
}
