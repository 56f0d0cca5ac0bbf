package worker

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

func FuzzStateSurvivesATornLastLine(f *testing.F) {
	f.Add("why", 3, uint(20))
	f.Add("a\nb\"}", -1, uint(1))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, detail string, code int, torn uint) {
		want := State{Detail: strings.ToValidUTF8(detail, "?"), ExitCode: code}
		whole, _ := json.Marshal(want)
		next, _ := json.Marshal(State{Detail: detail, Kept: true})
		err := os.WriteFile(statePath(dir),
			slices.Concat([]byte(detail+"\n"), whole, []byte("\n"), next[:torn%uint(len(next))]), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		if got := ReadState(dir); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
