package activity

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"deskhand/server/control"
)

func FuzzExportedCellIsNoFormula(f *testing.F) {
	for _, seed := range []string{"=1+1", "a;\" @x\t-1", "a\r\n+b,c", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var out bytes.Buffer
		err := writeCSV(&out, []control.Activity{{Summary: text, Command: Redact(text), Targets: []string{text}}})
		rows, readErr := csv.NewReader(bytes.NewReader(out.Bytes())).ReadAll()
		if err != nil || readErr != nil || len(rows) != 1 || len(rows[0]) != strings.Count(csvHeading, ",")+1 ||
			bytes.Count(out.Bytes(), []byte("\n")) != 1 {
			t.Fatalf("it wrote %q: %v, %v", &out, err, readErr)
		}
		for _, cell := range strings.FieldsFunc(strings.Join(rows[0], ";"), func(r rune) bool {
			return r == ';' || r == '\t'
		}) {
			if strings.IndexAny(strings.TrimLeft(cell, ` "`), "=+-@") == 0 {
				t.Fatalf("%q is a formula", cell)
			}
		}
	})
}
