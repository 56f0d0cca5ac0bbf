package upstream

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"sync"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/store"
)

// record is what the user has decided about a server.
type record struct {
	// Identity is the program or URL that Approved is for.
	Identity string                `json:"identity"`
	Approved map[string]definition `json:"approved,omitempty"`
	// Disabled is for a plugin, which has no entry in the config.
	Disabled bool `json:"disabled,omitempty"`
}

// pins holds the records. A map that it has handed out never changes.
type pins struct {
	db *store.DB

	mu      sync.Mutex
	records map[string]record
}

func openPins(ctx context.Context, db *store.DB) (*pins, error) {
	p := &pins{db: db, records: map[string]record{}}
	_, err := store.Rows(ctx, db, func(rows *sql.Rows) (r record, err error) {
		var name string
		var encoded []byte
		if err := rows.Scan(&name, &encoded); err != nil {
			return r, err
		}
		err = json.Unmarshal(encoded, &r)
		p.records[name] = r
		return r, err
	}, `SELECT name, record FROM upstreams`)
	return p, err
}

func (p *pins) approved(d description) map[string]definition {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.records[d.Name]; r.Identity == d.identity {
		return r.Approved
	}
	return nil
}

func (p *pins) disabled(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.records[name].Disabled
}

// change edits a server's record. It flushes, or a crash could bring back an approval that was withdrawn.
func (p *pins) change(ctx context.Context, name string, edit func(*record)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.records[name]
	r.Approved = maps.Clone(r.Approved)
	edit(&r)
	before := control.Encode(p.records[name])
	if !bytes.Equal(before, control.Encode(r)) {
		p.db.Withdraw(store.Withdrawal{Table: "upstreams", Name: name, Value: fschange.Hash(before)})
	}
	err := p.db.WriteDurably(ctx, func(tx *sql.Tx) (err error) {
		if len(r.Approved) == 0 && !r.Disabled {
			_, err = tx.ExecContext(ctx, `DELETE FROM upstreams WHERE name = ?`, name)
		} else {
			_, err = tx.ExecContext(ctx, `INSERT OR REPLACE INTO upstreams (name, record) VALUES (?, ?)`, name,
				string(control.Encode(r)))
		}
		return err
	})
	if err == nil {
		p.records[name] = r
	}
	return err
}
