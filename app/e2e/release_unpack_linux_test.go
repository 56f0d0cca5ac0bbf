package e2e

import (
	"archive/zip"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// unpackRelease lays out a release's folder as if it had been written in a new
// place, just now. Only paths and times change, and no format does.
func unpackRelease(t *testing.T, archive string) (*install, manifest) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	packed, err := zip.OpenReader(archive)
	must(t, err)
	defer packed.Close()
	must(t, os.CopyFS(root, packed))
	for _, file := range packed.File {
		must(t, os.Chmod(filepath.Join(root, file.Name), file.Mode().Perm()))
	}
	encoded, err := os.ReadFile(filepath.Join(root, manifestName))
	must(t, err)
	var m manifest
	must(t, json.Unmarshal(encoded, &m))

	in := installAt(t, root)
	// What was written is then all in the past, and a minute old at most.
	move := relocation{from: m.Root, to: root, written: m.WrittenAt, by: time.Since(m.WrittenAt)}
	move.database(t, filepath.Join(in.home, "deskhand.db"))
	jobStates, _ := filepath.Glob(filepath.Join(in.home, "jobs", "*", "state.jsonl"))
	for _, path := range append(jobStates, filepath.Join(in.home, "config.json")) {
		content, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, []byte(move.text(string(content))), 0o600))
	}
	m.Root = root
	return in, m
}

// relocation moves records to another folder, and forward in time.
type relocation struct {
	from, to string
	written  time.Time
	by       time.Duration
}

var timeInJSON = regexp.MustCompile(`2\d{3}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)

func (r relocation) text(text string) string {
	text = strings.ReplaceAll(text, r.from, r.to)
	return timeInJSON.ReplaceAllStringFunc(text, func(found string) string {
		moment, err := time.Parse(time.RFC3339Nano, found)
		if err != nil {
			return found
		}
		return moment.Add(r.by).Format(time.RFC3339Nano)
	})
}

// database goes through every column, so that it needs to know no release's tables.
func (r relocation) database(t *testing.T, path string) {
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	const columns = `SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`
	for _, names := range pairs(t, db, columns) {
		table, column := names[0], names[1]
		// A number this near to the writing, in milliseconds, is a time.
		times := fmt.Sprintf(`UPDATE %s SET %[2]s = %[2]s + ? WHERE typeof(%[2]s) = 'integer' AND abs(%[2]s - ?) < ?`,
			table, column)
		_, err := db.Exec(times, r.by.Milliseconds(), r.written.UnixMilli(), (365 * 24 * time.Hour).Milliseconds())
		must(t, err)

		texts := fmt.Sprintf(`SELECT DISTINCT %[2]s, %[2]s FROM %[1]s WHERE typeof(%[2]s) = 'text'`, table, column)
		for _, cell := range pairs(t, db, texts) {
			_, err := db.Exec(fmt.Sprintf(`UPDATE %s SET %s = ? WHERE %[2]s = ?`, table, column),
				r.text(cell[1]), cell[0])
			must(t, err)
		}
	}
}

// pairs runs a query of two columns.
func pairs(t *testing.T, db *sql.DB, query string) (found [][2]string) {
	rows, err := db.Query(query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var pair [2]string
		must(t, rows.Scan(&pair[0], &pair[1]))
		found = append(found, pair)
	}
	must(t, rows.Err())
	return found
}
