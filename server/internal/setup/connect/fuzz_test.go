package connect

import (
	"encoding/json"
	"testing"
)

func FuzzListedServersAreJSON(f *testing.F) {
	f.Add("{\"s\": {\"a\": {\"command\": \"x\", /* c */ \"args\": [1,],}}} // end")
	f.Add("[s.a]\ncommand = 'x'\nwhen = 2026-01-31\nlimit = 1.5\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, syntax := range []format{jsonFormat("s"), tomlFormat("s")} {
			if _, _, err := syntax.read(text); err != nil {
				continue
			}
			if servers := syntax.servers(text); len(servers) > 0 && !json.Valid(servers) {
				t.Fatalf("its servers are %s", servers)
			}
		}
	})
}
