package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
)

func TestTheTunnelStartsFromTheEnvironmentAndEndsWithDeskhand(t *testing.T) {
	t.Parallel()
	const key = "key-of-the-test"
	in := newInstall(t, "MCP_START_MODE=tunnel", "MCP_TUNNEL_PROFILE=work", "CONTROL_PLANE_API_KEY="+key)
	in.write("client",
		"#!/bin/sh\n[ $1 = --version ] && exec echo 0.0.12\necho \"$* key=$CONTROL_PLANE_API_KEY\"\nexec sleep 618\n")
	must(t, os.Chmod(in.path("client"), 0o755))
	in.run("tunnel", "set", "--binary", in.path("client"))
	app, agent := in.serveTrusting(in.newSecret())
	var log string
	eventually(t, "the client has started", func() bool {
		log = strings.Join(query[[]string](in, "tunnel", "logs"), "\n")
		return log != ""
	})
	if !strings.Contains(log, "--profile work") || !strings.HasSuffix(log, "key=***") {
		t.Errorf("the client was given %s", log)
	}
	if health := query[control.Status](in, "status").Health; health.Level != control.Degraded {
		t.Errorf("with a client that does not answer: %+v", health)
	}
	own, err := os.ReadFile(filepath.Join(in.home, "logs", "deskhand.log"))
	must(t, err)
	seen := agent.ok("run_shell", args{"command": "env", "cwd": in.workspace}).output +
		strings.Join(in.offspring(), "\n") + string(own)
	if strings.Contains(seen, key) || !strings.Contains(seen, "sleep 618") {
		t.Errorf("the key shows, or the client does not, in %s", seen)
	}
	app.kill()
	in.awaitNoOffspring("sleep 618")
}
