package plugin

import (
	"path/filepath"
	"testing"
)

func FuzzManifest(f *testing.F) {
	f.Add([]byte(`{"name": "a", "command": "./b/c", "env": {"A": "b"}, "scopes": {"ports": [1, 1]},} // end`))
	f.Add([]byte(`{"name": "a", "command": "b/../../c"}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		if m, err := parseManifest(content); err == nil && (!filepath.IsLocal(m.Name) || !filepath.IsLocal(m.Command)) {
			t.Errorf("%+v leads outside", m)
		}
	})
}
