package activity

import (
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`curl -H "Authorization: Bearer abc.def-123" x`:   `curl -H "Authorization: Bearer [redacted]" x`,
		`DB_PASSWORD='a b' make; API_KEY=k1 go test`:      `DB_PASSWORD=[redacted] make; API_KEY=[redacted] go test`,
		`$env:GH_TOKEN = "abc"`:                           `$env:GH_TOKEN = [redacted]`,
		`psql postgres://me:p@ss@localhost/db`:            `psql postgres://me:[redacted]@localhost/db`,
		`tool --token abc --verbose`:                      `tool --token [redacted] --verbose`,
		`curl -u me:pw x; mysql -uroot -ppw db`:           `curl -u me:[redacted] x; mysql -uroot -p[redacted] db`,
		"echo ghp_" + strings.Repeat("a", 36):             "echo [redacted]",
		"echo dh_" + strings.Repeat("a", 40):              "echo [redacted]",
		"echo -----BEGIN RSA " + "PRIVATE KEY-----\nMIIB": "echo [redacted]",
		`mkdir -p tokens && go test ./token/...`:          `mkdir -p tokens && go test ./token/...`,
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPruneDropsOnlyOldRows(t *testing.T) {
	record := newRecord(t,
		control.Activity{Tool: "old", Time: time.Now().Add(-MaxAge - time.Hour)},
		control.Activity{Tool: "recent", Time: time.Now().Add(-MaxAge + time.Hour)})
	if err := record.Prune(t.Context()); err != nil {
		t.Fatal(err)
	}
	rows, err := record.List(t.Context(), control.ActivityFilter{})
	if err != nil || len(rows) != 1 || rows[0].Tool != "recent" {
		t.Errorf("%+v, %v", rows, err)
	}
}
