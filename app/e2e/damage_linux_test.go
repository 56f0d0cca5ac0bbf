package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
)

const (
	pageBytes = 4096
	damaged   = "deskhand.db is damaged"
)

var rubbish = bytes.Repeat([]byte("rubbish "), pageBytes/8)

// harms damage a database that has the text "early edit" in its journal.
var harms = map[string]func(sound []byte) []byte{
	"header":  func(sound []byte) []byte { return append(rubbish[:100:100], sound[100:]...) },
	"emptied": func([]byte) []byte { return nil },
	"cut off": func(sound []byte) []byte { return sound[:len(sound)/3] },
	"middle pages": func(sound []byte) []byte {
		harmed := bytes.Clone(sound)
		for page := pageBytes; page < len(harmed); page += pageBytes {
			if bytes.Contains(harmed[page:page+pageBytes], []byte("early edit")) {
				copy(harmed[page:], rubbish)
			}
		}
		return harmed
	},
}

// database is that of an install which has made an edit, and has quit.
type database struct {
	*install
	path, secret, edit string
	sound              []byte
}

func usedDatabase(t *testing.T) database {
	t.Helper()
	in := newInstall(t)
	d := database{install: in, path: filepath.Join(in.home, "deskhand.db"), secret: in.newSecret()}
	in.write("early edit", "what undo would bring back\n")
	_, agent := in.serveTrusting(d.secret)
	d.edit = agent.ok("write_file", args{
		"path":    "early edit",
		"mode":    "overwrite",
		"content": "the user's work\n",
	}).Data.OperationID
	in.run("quit")
	d.sound = d.content()
	return d
}

func (d database) content() []byte {
	content, err := os.ReadFile(d.path)
	must(d.t, err)
	return content
}

func (d database) overwrite(content []byte) { must(d.t, os.WriteFile(d.path, content, 0o600)) }

func (d database) moveAway() {
	files, _ := filepath.Glob(d.path + "*")
	for _, file := range files {
		must(d.t, os.Rename(file, filepath.Join(d.t.TempDir(), filepath.Base(file))))
	}
}

func TestDatabaseDamagedBeforeTheStart(t *testing.T) {
	t.Parallel()
	d := usedDatabase(t)
	for name, harm := range harms {
		t.Log(name)
		d.overwrite(harm(d.sound))
		d.wantCheck("state", control.Failed, damaged)
		if name == "middle pages" { // it is found at the first touch
			_, agent := d.serveTrusting(d.secret)
			d.wantChangesRefused(agent, damaged)
			d.run("quit")
		} else {
			d.wantFailure(1, damaged, serveOnFreePorts...)
		}
		if kept := d.content(); !bytes.Contains(kept, rubbish[:100]) && !bytes.Equal(kept, harm(d.sound)) {
			t.Error("the damaged file was not kept")
		}
		d.wantFile("early edit", "the user's work\n")
		d.moveAway()
	}
	t.Log("without it, Deskhand starts afresh")
	must(t, os.RemoveAll(filepath.Join(d.home, "database-copy"))) // or health would offer it
	_, agent := d.serveTrusting(d.newSecret())
	d.wantChangesMade(agent)
}

func TestDatabaseDamagedWhileRunning(t *testing.T) {
	t.Parallel()
	d := usedDatabase(t)
	for name, harm := range harms {
		t.Log(name)
		_, agent := d.serveTrusting(d.secret)
		d.overwrite(harm(d.sound))
		if name == "header" { // the log has a copy of that page, which mends it
			d.wantChangesMade(agent)
			d.run("quit")
			d.wantCheck("state", control.Passed, d.home)
		} else {
			d.wantCheck("state", control.Failed, damaged)
			d.wantChangesRefused(agent, damaged)
			d.run("quit")
		}
		d.moveAway()
		d.overwrite(d.sound)
	}
	t.Log("with a backup restored, even undo is back")
	d.run("undo", d.edit)
	d.wantFile("early edit", "what undo would bring back\n")
}

func TestUndoRestoresNothingThatDamageHasAltered(t *testing.T) {
	t.Parallel()
	d := usedDatabase(t)
	d.overwrite(bytes.ReplaceAll(d.sound, []byte("bring back"), []byte("bring junk")))
	d.wantFailure(1, damaged, "undo", d.edit)
	d.wantFile("early edit", "the user's work\n")
}

func TestDamagedLogOfTheDatabaseIsKeptAndReported(t *testing.T) {
	t.Parallel()
	d := usedDatabase(t)
	for name, at := range map[string]int{"header": 0, "a page": 2 * pageBytes} {
		t.Log(name)
		server, agent := d.serveTrusting(d.secret)
		for i := range 5 {
			agent.ok("write_file", args{"path": "late edit", "mode": "overwrite", "content": fmt.Sprint(name, i)})
		}
		server.kill()
		log, err := os.ReadFile(d.path + "-wal")
		must(t, err)
		copy(log[at:], rubbish[:16])
		must(t, os.WriteFile(d.path+"-wal", log, 0o600))

		d.serveTrusting(d.secret)
		health := d.awaitHealth(control.Degraded, "records were lost")
		copies, _ := filepath.Glob(d.path + "-wal-*")
		if len(copies) != 1 || !strings.Contains(health.Detail, copies[0]) {
			t.Fatalf("the copies are %v, and the health %+v", copies, health)
		}
		if kept, _ := os.ReadFile(copies[0]); !bytes.Equal(kept, log) {
			t.Error("the copy is not the damaged log")
		}
		must(t, os.Remove(copies[0]))
		d.wantFile("late edit", name+"4")
		d.run("quit")
	}
	_, agent := d.serveTrusting(d.secret)
	d.wantChangesMade(agent)
}

func TestRestoreBringsBackAllButWhatWasRevoked(t *testing.T) {
	t.Parallel()
	d := usedDatabase(t)
	d.run("token", "create", "--name", "revoked")
	d.serveTrusting(d.secret)
	d.run("quit") // which makes the copy
	d.run("token", "revoke", "revoked")
	d.run("token", "create", "--name", "newer")
	d.overwrite(nil)
	d.wantFailure(1, "deskhand restore", serveOnFreePorts...)
	offer := query[control.DatabaseCopy](d.install, "restore", "--dry-run")
	if !strings.Contains(offer.Loses, "newer tokens") {
		t.Errorf("%+v", offer)
	}

	d.run("restore")
	_, agent := d.serveTrusting(d.secret)
	agent.ok("undo_operation", args{"operation_id": d.edit})
	d.wantFile("early edit", "what undo would bring back\n")
	for _, token := range query[[]control.Token](d.install, "token", "list") {
		if isRevoked := !token.RevokedAt.IsZero(); isRevoked != (token.Name == "revoked" || token.Name == "newer") {
			t.Errorf("%s is revoked: %t", token.Name, isRevoked)
		}
	}

	t.Log("a running Deskhand starts anew from the copy")
	d.run("restore")
	if health := query[control.Status](d.install, "status").Health; health.Level != control.Healthy {
		t.Errorf("%+v", health)
	}
	d.run("quit")

	t.Log("a missing database is reported, and does not replace the copy")
	d.moveAway()
	d.serveTrusting(d.newSecret())
	if health := query[control.Status](d.install, "status").Health; health.Remedy != control.RemedyRestore {
		t.Errorf("%+v", health)
	}
	d.run("quit")
	d.run("restore")
	d.run("undo", d.edit, "--dry-run")
}
