package tunnel_test

import (
	"os"
	"testing"

	"deskhand/server/testenv"
)

func goodSet(t *testing.T) map[string]string {
	t.Helper()
	program, err := os.ReadFile(self())
	testenv.Must(t, err)
	return map[string]string{
		flavor + ".exe":             string(program),
		"cloudflared.exe":           string(program),
		"cloudflared-manifest.json": `{"version": "2026.7.2"}`,
	}
}
