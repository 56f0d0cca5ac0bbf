package proc

import (
	"testing"
)

func FuzzID(f *testing.F) {
	f.Add(ID{PID: 7, Start: "boot-id/123"}.String())
	f.Fuzz(func(t *testing.T, text string) {
		id, ok := ParseID(text)
		if again, still := ParseID(id.String()); ok && (!still || again != id) {
			t.Fatalf("%+v reads back as %+v", id, again)
		}
	})
}
