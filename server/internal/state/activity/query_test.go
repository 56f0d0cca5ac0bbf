package activity

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"deskhand/server/control"
	"deskhand/server/internal/state/store"
)

func newRecord(tb testing.TB, entries ...control.Activity) *Record {
	db, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	record := New(db, slog.Default(), func() {})
	for _, entry := range entries {
		record.AddCall(entry, Content{Args: []byte(entry.Command)})
	}
	record.Flush(tb.Context())
	return record
}

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

var calls = []control.Activity{
	{
		Time:      noon,
		Client:    "a",
		Tool:      "read_file",
		Status:    "ok",
		Summary:   "Read Ünï.txt",
		Targets:   []string{`C:\p\R&D [1].txt`},
		RequestID: "r1",
	},
	{
		Time:        noon.Add(2 * time.Hour),
		Client:      "b",
		Tool:        "run_shell",
		Status:      "ok",
		Command:     "login --token abc123def",
		Decision:    "allow",
		DecidedBy:   "user",
		OperationID: "op_1",
	},
	// A call that took long is recorded after one that began later.
	{
		Time:      noon.Add(time.Hour),
		Client:    "a",
		Tool:      "run_shell",
		Status:    "denied",
		Command:   "rm 100%",
		Decision:  "deny",
		DecidedBy: "timeout",
	},
	{Time: noon.Add(3 * time.Hour), Client: "a", Tool: "read_file", Status: "not_found"},
}

func TestFilters(t *testing.T) {
	record := newRecord(t, calls...)
	for _, test := range []struct {
		filter control.ActivityFilter
		want   []int64
	}{
		{control.ActivityFilter{Client: "a", Tool: "read_file"}, []int64{4, 1}},
		{control.ActivityFilter{Status: control.StatusFailed}, []int64{4, 3}},
		{control.ActivityFilter{Status: "denied"}, []int64{3}},
		{control.ActivityFilter{RequestID: "r1"}, []int64{1}},
		{control.ActivityFilter{Changed: true}, []int64{2}},
		{control.ActivityFilter{Severity: control.Medium}, []int64{2}},
		{control.ActivityFilter{Severity: control.High}, nil},
		{control.ActivityFilter{Since: noon.Add(90 * time.Minute)}, []int64{4, 2}},
		{control.ActivityFilter{Since: noon.Add(time.Hour), Until: noon.Add(2 * time.Hour)}, []int64{3}},
		{control.ActivityFilter{Since: noon.Add(4 * time.Hour)}, nil},
		{control.ActivityFilter{After: 1, Before: 4, Limit: 1}, []int64{3}},
		{control.ActivityFilter{Client: "a", Offset: 1}, []int64{3, 1}},
		{control.ActivityFilter{Search: "üNÏ READ_"}, []int64{1}},
		{control.ActivityFilter{Search: `p\r&d [1]`}, []int64{1}},
		{control.ActivityFilter{Search: "%"}, []int64{3}},
		{control.ActivityFilter{Search: "*"}, nil},
		{control.ActivityFilter{Search: "null"}, nil},
		{control.ActivityFilter{Search: "abc123def"}, nil},
		{control.ActivityFilter{Search: "' OR 1 --"}, nil},
	} {
		rows, err := record.List(t.Context(), test.filter)
		var got []int64
		for _, row := range rows {
			got = append(got, row.ID)
		}
		if err != nil || !slices.Equal(got, test.want) {
			t.Errorf("%+v: got %v, want %v: %v", test.filter, got, test.want, err)
		}
	}
}

func TestSummary(t *testing.T) {
	got, err := newRecord(t, calls...).Summarize(t.Context(), control.ActivityFilter{Since: noon.Add(time.Minute)})
	want := control.ActivitySummary{
		Calls: 3, Denied: 1, Failed: 1, Asked: 2, Changes: 1, Commands: 1, Sensitive: 1,
		Clients:  []control.Tally{{Name: "a", Calls: 2}, {Name: "b", Calls: 1}},
		Tools:    []control.Tally{{Name: "run_shell", Calls: 2}, {Name: "read_file", Calls: 1}},
		Statuses: []control.Tally{{Name: "denied", Calls: 1}, {Name: "not_found", Calls: 1}, {Name: "ok", Calls: 1}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCSVHoldsNoFormulaAndEveryPage(t *testing.T) {
	want := map[string]string{
		"=1+1":          "'=1+1",
		" +1":           " '+1",
		"\t@SUM(A1)":    "\t'@SUM(A1)",
		"a;-2":          "a;'-2",
		"\r=1":          `\r=1`,
		"a\n=1":         `a\n=1`,
		`say "a-b", ok`: `say "a-b", ok`,
	}
	var entries []control.Activity
	for len(entries) <= exportPage {
		for summary := range want {
			entries = append(entries, control.Activity{Summary: summary})
		}
	}
	var out bytes.Buffer
	if err := newRecord(t, entries...).Export(t.Context(), control.ActivityFilter{}, control.CSV, &out); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&out).ReadAll()
	if err != nil || len(rows) != len(entries)+1 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	column := slices.Index(strings.Split(csvHeading, ","), "summary")
	for i, row := range rows[1:] {
		if summary := entries[len(entries)-1-i].Summary; row[column] != want[summary] {
			t.Fatalf("%q is written as %q", summary, row[column])
		}
	}
}

func BenchmarkQueriesOf100000Rows(b *testing.B) {
	entries := make([]control.Activity, 100_000)
	for i := range entries {
		path := fmt.Sprintf("/home/someone/code/project/internal/part%d/file%d.go", i%97, i)
		entries[i] = control.Activity{
			Time:      noon.Add(time.Duration(i) * time.Second),
			RequestID: store.NewID("req"),
			Client:    fmt.Sprint("client", i%3),
			Tool:      fmt.Sprint("tool", i%20),
			Status:    "ok",
			Summary:   "Read " + path,
			Targets:   []string{path},
		}
	}
	record := newRecord(b, entries...)
	for name, filter := range map[string]control.ActivityFilter{
		"all":         {},
		"oldest":      {Before: 200},
		"absent-word": {Search: "nowhere"},
		"last-hour":   {Since: entries[len(entries)-3600].Time},
	} {
		b.Run("page-"+name, func(b *testing.B) {
			for b.Loop() {
				_, _ = record.List(b.Context(), filter)
			}
		})
		b.Run("summary-"+name, func(b *testing.B) {
			for b.Loop() {
				_, _ = record.Summarize(b.Context(), filter)
			}
		})
	}
}
