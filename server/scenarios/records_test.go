package scenarios

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestReplyOverBudgetIsStoredWhole(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	var calls []servertest.Args
	var whole []string
	for i := range 4 {
		content := strings.Repeat("中", 6000) + fmt.Sprintf("needle%d", i)
		calls = append(calls, servertest.Args{
			"name": "read_file",
			"args": servertest.Args{"path": f.Write(strconv.Itoa(i), content)},
		})
		whole = append(whole, fmt.Sprintf("[call %d: read_file]\n%s", i+1, content))
	}
	reply := f.OK("batch", servertest.Args{"calls": calls})
	id := reply.Field("result_id")
	got := reply.Text
	for next := strconv.Itoa(len(got)); next != ""; next = reply.Field("next_offset") {
		if size := len(reply.Head) + len(reply.Text); size > tool.ReplyBudget {
			t.Errorf("a reply holds %d bytes", size)
		}
		reply = f.OK("read_result", servertest.Args{"result_id": id, "offset": next})
		got += reply.Text
	}
	if got != strings.Join(whole, "\n") {
		t.Errorf("the pages add up to %d bytes, which are not the reply", len(got))
	}
	found := f.OK("read_result", servertest.Args{"result_id": id, "pattern": `needle[23]`}).Text
	if strings.Count(found, "needle") != 2 || len(found) > 1000 {
		t.Errorf("a pattern gave %q", found)
	}
	f.NewClient(control.Token{Name: "other"}).Fails(fault.NotFound, "read_result", servertest.Args{"result_id": id})
}

func TestDataOverBudgetIsStoredToo(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	var calls []servertest.Args
	for i := range 300 {
		calls = append(calls, servertest.Args{
			"name": "get_file_info",
			"args": servertest.Args{"path": f.Write(fmt.Sprintf("file%d.txt", i), "")},
		})
	}
	reply := f.OK("batch", servertest.Args{"calls": calls})
	if size := len(reply.Head) + len(reply.Text); size > tool.ReplyBudget {
		t.Errorf("the reply holds %d bytes", size)
	}
	found := f.OK("read_result", servertest.Args{"result_id": reply.Field("result_id"), "pattern": "file299"})
	if found.Text == "" {
		t.Error("the last call's data is lost")
	}
}

func TestActivitySaysWhoDecidedAndStateHoldsNoSecret(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	const password = "correct-horse-battery"
	f.OK("write_file", servertest.Args{"path": "a.txt", "content": "public words"})
	f.OK("read_file", servertest.Args{"path": f.Write("b.txt", "private words")})
	command := servertest.Args{"command": "login --password " + password}
	f.Fails(fault.ApprovalPending, "run_shell", command)
	f.Answer(control.Deny)
	f.Fails(fault.Denied, "run_shell", command)

	rows, err := f.Operator.Activity(t.Context(), control.ActivityFilter{
		Client: "agent",
		Since:  time.Now().Add(-time.Hour),
	})
	testenv.Must(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, fmt.Sprint(row.Tool, " ", row.Status, " ", row.Decision, " ", row.DecidedBy, " ",
			row.Undoable, " ", row.Command))
	}
	want := "run_shell denied deny user false login --password [redacted]|run_shell approval_pending pending  false " +
		"login --password [redacted]|read_file ok allow mode false |write_file ok allow mode true "
	if strings.Join(got, "|") != want || rows[3].Targets[0] != f.Path("a.txt") {
		t.Errorf("the record is %q, with %q", got, rows[3].Targets)
	}

	f.Reopen(func() {
		testenv.Must(t, filepath.WalkDir(f.Home, func(path string, entry fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			for _, secret := range []string{password, f.Secret, "private words"} {
				if bytes.Contains(content, []byte(secret)) {
					t.Errorf("%s holds %q", entry.Name(), secret)
				}
			}
			return err
		}))
	})
	if info, err := os.Stat(f.Home); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder is %v, %v", info.Mode(), err)
	}
}

func TestUndoSinceTakesBackOneClientsWorkAndNeverRedoes(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	f.Write("a.txt", "0")
	start := time.Now().Add(-time.Second)
	step := func(from, to string) string {
		return f.OK("replace_exact", servertest.Args{"path": "a.txt", "old": from, "new": to}).Field("operation_id")
	}
	step("0", "1")
	f.OK("undo_operation", servertest.Args{"operation_id": step("1", "2")})
	step("1", "3")
	f.OK("move_file", servertest.Args{"source": "a.txt", "destination": "d/b.txt"})
	f.NewClient(control.Token{Name: "other"}).OK("write_file", servertest.Args{"path": "theirs.txt", "content": "x"})
	_, err := f.Operator.SetMode(t.Context(), control.ModeReadonly) // which binds agents, not the user
	testenv.Must(t, err)

	for _, wanted := range []int{3, 0} {
		undone, err := f.Operator.Undo(t.Context(), control.UndoRequest{Since: start, Client: "agent"})
		report, _ := json.Marshal(undone)
		if err != nil || len(undone) != wanted || f.Read("a.txt") != "0" || f.Read("theirs.txt") != "x" {
			t.Errorf("undid %s, %v", report, err)
		}
	}
}

func TestClientConfigWorksAsCopied(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	copied, err := f.Operator.NewClientConfig(t.Context(), control.HTTP)
	testenv.Must(t, err)
	var config struct {
		MCPServers map[string]struct {
			URL     string
			Headers map[string]string
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(copied.Text), &config))
	entry := config.MCPServers["deskhand"]
	reply := f.Connect(strings.TrimPrefix(entry.Headers["Authorization"], "Bearer "), "").OK("server_health", nil)
	if entry.URL != f.URL() || reply.Field("client") != copied.Client {
		t.Errorf("%s connects as %s", copied.Text, reply.Field("client"))
	}
}
