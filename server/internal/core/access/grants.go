package access

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/store"
)

// Grants holds the user's standing answers.
type Grants struct {
	db *store.DB

	mu  sync.RWMutex
	all []grant
}

type grant struct {
	id, client       string
	rule             policy.Grant
	created, expires time.Time
}

func (g grant) expired() bool { return !g.expires.IsZero() && time.Now().After(g.expires) }

// OpenGrants loads the grants, and drops those that have expired.
func OpenGrants(ctx context.Context, db *store.DB) (*Grants, error) {
	all, err := store.Rows(ctx, db, scanGrant,
		`SELECT id, client, rule, created_at, expires_at FROM grants ORDER BY created_at`)
	if err != nil {
		return nil, err
	}
	grants := &Grants{db: db, all: all}
	_, err = grants.drop(ctx, grant.expired)
	return grants, err
}

func scanGrant(rows *sql.Rows) (grant, error) {
	var g grant
	var rule []byte
	var created, expires int64
	if err := rows.Scan(&g.id, &g.client, &rule, &created, &expires); err != nil {
		return g, err
	}
	g.created = store.Time(created)
	g.expires = store.Time(expires)
	err := json.Unmarshal(rule, &g.rule)
	return g, err
}

// Of returns a client's grants in force.
func (g *Grants) Of(client string) []policy.Grant {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var rules []policy.Grant
	for _, grant := range g.all {
		if grant.client == client && !grant.expired() {
			rules = append(rules, grant.rule)
		}
	}
	return rules
}

// List describes the grants in force.
func (g *Grants) List() []control.Grant {
	g.mu.RLock()
	defer g.mu.RUnlock()
	list := []control.Grant{}
	for _, grant := range g.all {
		if !grant.expired() {
			list = append(list, control.Grant{
				ID:          grant.id,
				Client:      grant.client,
				Effect:      string(grant.rule.Effect),
				Scope:       grant.rule.Scope,
				Description: grant.rule.Describe(grant.client),
				CreatedAt:   grant.created,
				ExpiresAt:   grant.expires,
			})
		}
	}
	return list
}

// Add grants a client rules until a time, or for good if it is zero.
func (g *Grants) Add(ctx context.Context, client string, rules []policy.Grant, until time.Time) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var added []grant
	err := g.db.WriteDurably(ctx, func(tx *sql.Tx) error {
		for _, rule := range rules {
			rule.Text = activity.Redact(rule.Text) // safe to change: a command is matched by its digest
			encoded, err := json.Marshal(rule)
			if err != nil {
				return err
			}
			next := grant{id: store.NewID("gr"), client: client, rule: rule, created: time.Now(), expires: until}
			added = append(added, next)
			_, err = tx.ExecContext(ctx,
				`INSERT INTO grants (id, client, rule, created_at, expires_at) VALUES (?, ?, ?, ?, ?)`,
				next.id, client, string(encoded), store.Millis(next.created), store.Millis(until))
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		g.all = append(g.all, added...)
	}
	return err
}

// Revoke drops one grant.
func (g *Grants) Revoke(ctx context.Context, id string) error {
	dropped, err := g.drop(ctx, func(grant grant) bool { return grant.id == id })
	if err == nil && dropped == 0 {
		return fault.Errorf(fault.NotFound, "there is no grant %q", id).WithHint("deskhand grants list shows them.")
	}
	return err
}

// RevokeClient drops all of a client's grants.
func (g *Grants) RevokeClient(ctx context.Context, client string) error {
	_, err := g.drop(ctx, func(grant grant) bool { return grant.client == client })
	return err
}

// RevokeCalls drops the grants to call the named upstream tools. The user gave
// them for the tools as they were, so they must not outlast a change.
func (g *Grants) RevokeCalls(ctx context.Context, names []string) error {
	_, err := g.drop(ctx, func(grant grant) bool {
		return grant.rule.Effect == tool.CallUpstream && slices.Contains(names, grant.rule.Scope)
	})
	return err
}

// drop takes grants out of force at once, even if the disk then fails.
func (g *Grants) drop(ctx context.Context, matches func(grant) bool) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var ids []string
	var revoked []store.Withdrawal
	g.all = slices.DeleteFunc(g.all, func(grant grant) bool {
		if !matches(grant) {
			return false
		}
		ids = append(ids, grant.id)
		if !grant.expired() {
			revoked = append(revoked, store.Withdrawal{Table: "grants", Name: grant.id})
		}
		return true
	})
	if len(ids) == 0 {
		return 0, nil
	}
	g.db.Withdraw(revoked...)
	return len(ids), g.db.WriteDurably(ctx, func(tx *sql.Tx) error {
		for _, id := range ids {
			if _, err := tx.ExecContext(ctx, `DELETE FROM grants WHERE id = ?`, id); err != nil {
				return err
			}
		}
		return nil
	})
}
