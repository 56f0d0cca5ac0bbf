package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
)

// markUndone brings undone_by up to date after an undo. An operation is undone
// while a later undo that is not itself undone names it, so undoing an undo
// brings its operations back.
func (j *Journal) markUndone(ctx context.Context, tx *sql.Tx, undoID string) error {
	undos, err := loadUndos(context.WithoutCancel(ctx), tx)
	if err != nil {
		return err
	}
	marks, err := json.Marshal(undoneBy(undos, undoID))
	if err != nil {
		return err
	}
	_, err = j.db.Exec(ctx, tx,
		`UPDATE journal SET undone_by = mark.value FROM json_each(?) AS mark WHERE operation_id = mark.key`,
		string(marks))
	return err
}

// undoStep is an undo that was made, with the operations that it names.
type undoStep struct {
	id     string
	undoes []string
}

// loadUndos lists them newest first.
func loadUndos(ctx context.Context, tx *sql.Tx) (undos []undoStep, _ error) {
	rows, err := tx.QueryContext(ctx, `SELECT operation_id, undoes FROM journal INDEXED BY journal_undos
		WHERE undoes != '' AND state = 'done' ORDER BY seq DESC`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var id, undoes string
		if err := rows.Scan(&id, &undoes); err != nil {
			return nil, err
		}
		undos = append(undos, undoStep{id, strings.Fields(undoes)})
	}
	return undos, rows.Err()
}

// undoneBy gives the undo, or "", of each operation that the latest undo bears on.
func undoneBy(newestFirst []undoStep, latest string) map[string]string {
	all := map[string]string{}
	affected := map[string]string{}
	for _, undo := range newestFirst {
		_, isAffected := affected[undo.id]
		for _, id := range undo.undoes {
			if all[undo.id] == "" && all[id] == "" {
				all[id] = undo.id
			}
			if isAffected || undo.id == latest {
				affected[id] = ""
			}
		}
	}
	for id := range affected {
		affected[id] = all[id]
	}
	return affected
}
