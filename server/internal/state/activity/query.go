package activity

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/secrets"
	"deskhand/server/internal/state/store"
)

// selection is the WHERE clause of a query.
type selection struct {
	conditions []string
	args       []any
}

func (s *selection) add(wanted bool, condition string, args ...any) {
	if wanted {
		s.conditions = append(s.conditions, condition)
		s.args = append(s.args, args...)
	}
}

// from gives the FROM and WHERE clauses. NOT INDEXED has SQLite read the rows in
// the order of their ids, so that it can stop as soon as a page is full.
func (s *selection) from() string {
	return " FROM activity NOT INDEXED WHERE " + cmp.Or(strings.Join(s.conditions, " AND "), "1")
}

func selectionOf(filter control.ActivityFilter) *selection {
	s := new(selection)
	s.add(filter.Client != "", "client = ?", filter.Client)
	s.add(filter.Tool != "", "tool = ?", filter.Tool)
	s.add(filter.Status == control.StatusFailed, "status != 'ok'")
	s.add(filter.Status != "" && filter.Status != control.StatusFailed, "status = ?", filter.Status)
	s.add(filter.RequestID != "", "request_id = ?", filter.RequestID)
	s.add(filter.Severity != "", "severity >= ?", secrets.Rank(filter.Severity))
	s.add(filter.Changed, "operation_id != ''")
	s.add(!filter.Since.IsZero(),
		"time >= ? AND id >= (SELECT min(id) FROM activity INDEXED BY activity_time WHERE time >= ?)",
		filter.Since.UnixMilli(), filter.Since.UnixMilli())
	s.add(!filter.Until.IsZero(), "time < ?", filter.Until.UnixMilli())
	s.add(filter.Before > 0, "id < ?", filter.Before)
	s.add(filter.After > 0, "id > ?", filter.After)
	for word := range strings.FieldsSeq(filter.Search) {
		// LIKE is several times quicker, but knows only the cases of ASCII.
		operator, pattern := ` LIKE ? ESCAPE '^'`, likePattern
		if strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) {
			operator, pattern = ` GLOB ?`, globPattern
		}
		// Targets are JSON, where a backslash is doubled.
		inTargets := strings.ReplaceAll(word, `\`, `\\`)
		const columns = "concat_ws(' ', summary, command, client, tool, status, request_id, operation_id)"
		s.add(true, "("+columns+operator+" OR targets"+operator+")", pattern(word), pattern(inTargets))
	}
	return s
}

func likePattern(word string) string {
	return "%" + strings.NewReplacer("^", "^^", "%", "^%", "_", "^_").Replace(word) + "%"
}

func globPattern(word string) string {
	var pattern strings.Builder
	for _, r := range word {
		lower, upper := unicode.ToLower(r), unicode.ToUpper(r)
		if lower != upper || strings.ContainsRune("*?[", r) {
			pattern.WriteString("[" + string(lower) + string(upper) + "]")
		} else {
			pattern.WriteRune(r)
		}
	}
	return "*" + pattern.String() + "*"
}

// List returns calls, newest first.
func (r *Record) List(ctx context.Context, filter control.ActivityFilter) ([]control.Activity, error) {
	return r.list(ctx, selectionOf(filter), cmp.Or(filter.Limit, 100), filter.Offset)
}

// Get returns the newest call with an id, a request id or an operation id.
func (r *Record) Get(ctx context.Context, id string) (control.Activity, error) {
	s := new(selection)
	s.add(true, "(id = ? OR request_id = ? OR operation_id = ?)", id, id, id)
	entries, err := r.list(ctx, s, 1, 0)
	if err != nil {
		return control.Activity{}, err
	}
	if len(entries) == 0 {
		return control.Activity{}, fault.Errorf(fault.NotFound, "there is no call %.64q in the record", id).
			WithHint("`deskhand activity list` shows them.")
	}
	return entries[0], nil
}

func (r *Record) list(ctx context.Context, s *selection, limit, offset int) ([]control.Activity, error) {
	r.Flush(ctx)
	query := selectEntry + s.from() + ` ORDER BY id DESC LIMIT ? OFFSET ?`
	return store.Rows(ctx, r.db, scanEntry, query, append(s.args, limit, offset)...)
}

// selectEntry names the columns that scanEntry reads. The last says whether the call can be undone.
const selectEntry = `SELECT id, time, request_id, client, tool, summary, targets, command,
	decision, decided_by, duration_ms, status, operation_id, sensitive,
	EXISTS (SELECT 1 FROM journal j
		WHERE j.operation_id = activity.operation_id AND state = 'done' AND undoable AND undone_by = '') OR
	EXISTS (SELECT 1 FROM journal j
		WHERE parent_id = activity.operation_id AND parent_id != '' AND state = 'done' AND undoable AND undone_by = '')`

func scanEntry(rows *sql.Rows) (e control.Activity, _ error) {
	var at int64
	var targets, sensitive []byte
	err := rows.Scan(&e.ID, &at, &e.RequestID, &e.Client, &e.Tool, &e.Summary, &targets, &e.Command,
		&e.Decision, &e.DecidedBy, &e.DurationMS, &e.Status, &e.OperationID, &sensitive, &e.Undoable)
	if err != nil {
		return e, err
	}
	e.Time = store.Time(at)
	err = errors.Join(json.Unmarshal(targets, &e.Targets), json.Unmarshal(sensitive, &e.Sensitive))
	if len(e.Sensitive) > 0 {
		e.Severity = e.Sensitive[0].Severity
	}
	return e, err
}

// Summarize counts the calls that a filter selects.
func (r *Record) Summarize(ctx context.Context, filter control.ActivityFilter) (control.ActivitySummary, error) {
	r.Flush(ctx)
	s := selectionOf(filter)
	var sum control.ActivitySummary
	clients, tools, statuses := map[string]int{}, map[string]int{}, map[string]int{}
	addGroup := func(rows *sql.Rows) (none struct{}, _ error) {
		var client, tool, status string
		var calls, asked, changes, commands, sensitive int
		err := rows.Scan(&client, &tool, &status, &calls, &asked, &changes, &commands, &sensitive)
		clients[client] += calls
		tools[tool] += calls
		statuses[status] += calls
		sum.Calls += calls
		sum.Asked += asked
		sum.Changes += changes
		sum.Commands += commands
		sum.Sensitive += sensitive
		return none, err
	}
	const selectCounts = `SELECT client, tool, status, count(*), sum(decided_by IN ('user', 'timeout')),
		sum(operation_id != ''), sum(command != '' AND decision = 'allow'), sum(severity > 0)`
	query := selectCounts + s.from() + ` GROUP BY client, tool, status`
	_, err := store.Rows(ctx, r.db, addGroup, query, s.args...)
	sum.Denied = statuses[string(fault.Denied)]
	sum.Failed = sum.Calls - sum.Denied - statuses["ok"] - statuses[string(fault.ApprovalPending)]
	sum.Clients = ranked(clients)
	sum.Tools = ranked(tools)
	sum.Statuses = ranked(statuses)
	return sum, err
}

func ranked(counts map[string]int) []control.Tally {
	tallies := []control.Tally{}
	for name, calls := range counts {
		tallies = append(tallies, control.Tally{Name: name, Calls: calls})
	}
	slices.SortFunc(tallies, func(a, b control.Tally) int {
		return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Name, b.Name))
	})
	return tallies
}
