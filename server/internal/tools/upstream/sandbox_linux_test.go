package upstream_test

import (
	"os"
	"path/filepath"
	"testing"

	"deskhand/server/control"
	"deskhand/server/internal/host/process/confine"
	"deskhand/server/testenv"
)

func TestAServerCanOptIntoConfinement(t *testing.T) {
	if err := confine.Check(confine.Limits{}); err != nil {
		testenv.Missing(t, "confinement ("+err.Error()+")")
	}
	f := start(t, control.ModeTrust, reading("run"))
	inside := f.Write("note", "within")
	outside := filepath.Join(f.Outside, "note")
	must(t, os.WriteFile(outside, []byte("beyond"), 0o600))
	entry := f.Entry("up")
	entry.Sandbox = &control.Sandbox{Read: []string{f.Workspace}, Write: []string{string(f.Folder)}}
	has(t, text(f.add(entry).Notes), "Confined")
	f.approve("up")
	said := f.up("", "run", args{"text": "\ncat\n" + inside + "\n" + outside}).Text
	has(t, said, "within")
	lacks(t, said, "beyond")
}
