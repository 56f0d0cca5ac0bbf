package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"

	_ "modernc.org/sqlite"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

// The steps are in clients/panel.mjs. DESKHAND_SCREENSHOTS names a folder for its pictures.
func TestPanelInChromium(t *testing.T) {
	chromium := testenv.Need(t, "chromium")
	node := playwrightsNode(t)
	if !offline(t) {
		return
	}
	in := newInstall(t)
	in.write("main.go", "package main\n\nconst answer = 41\n")
	in.run("token", "list") // makes the state
	db, err := sql.Open("sqlite", filepath.Join(in.home, "deskhand.db"))
	must(t, err)
	_, err = db.Exec(`INSERT INTO journal (operation_id, client, tool, summary, call_key, state, runs, changes, undoable, source, evidence, findings, started_at)
		VALUES ('op_cut', 'codex', 'run_shell', 'Run make deploy', '', 'uncertain', 1, 'null', 0, 'planned', '', 'It started, and left no exit code.', unixepoch() * 1000)`)
	must(t, err)
	made := fmt.Sprintf(`[{"path": %q, "after": {"kind": "file"}}]`, strconv.Quote(in.path("deploy.log")))
	_, err = db.Exec(`INSERT INTO journal (operation_id, client, tool, summary, call_key, state, runs, changes, undoable, source, evidence, findings, started_at)
		SELECT operation_id, client, tool, summary, call_key, 'done', 0, ?, 1, 'command', '', '', started_at FROM journal`, made)
	must(t, err)
	must(t, db.Close())
	in.start("serve", "--mode", "ask", "--approval-wait", "4m")

	in.runScript(node, "panel.mjs", chromium, binary(t))
	in.wantFile("main.go", "package main\n\nconst answer = 42\n")
	if left := query[[]control.Uncertain](in, "recover", "list"); len(left) > 0 {
		t.Errorf("still uncertain: %+v", left)
	}
}
