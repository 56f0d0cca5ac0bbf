package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestBatchOf150MovesIsOneQuestion(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeAsk, ApprovalWait: "5m"})
	var calls []servertest.Args
	for i := range 150 {
		name := fmt.Sprintf("photo%03d.jpg", i)
		f.Write(name, name)
		calls = append(calls, servertest.Args{
			"name": "move_file",
			"args": servertest.Args{"source": name, "destination": "sorted/" + name},
		})
	}
	replies := inBackground(t, f.Client, "batch", servertest.Args{"calls": calls})
	asked := f.Answer(control.AllowOnce)
	files := asked.Preview.Files
	if len(files) != 151 || !strings.HasSuffix(files[150], "photo149.jpg") || asked.Reversibility != control.Undoable {
		t.Errorf("the pop-up lists %d files, as %s", len(files), asked.Reversibility)
	}
	reply := <-replies
	if !reply.OK || f.Read("sorted/photo149.jpg") != "photo149.jpg" {
		t.Fatal(reply.Head)
	}
	_, err := f.Operator.Undo(t.Context(), control.UndoRequest{OperationID: reply.Field("operation_id")})
	testenv.Must(t, err)
	if entries, _ := os.ReadDir(f.Workspace); len(entries) != 150 {
		t.Errorf("%d entries are back", len(entries))
	}
}

func TestGrantAnswersTheOtherRequestsThatItCovers(t *testing.T) {
	f := servertest.Start(t, servertest.Options{ApprovalWait: "5m"})
	first := inBackground(t, f.Client, "delete_file", servertest.Args{"path": f.Write("a.txt", "")})
	f.Asked()
	second := inBackground(t, f.Client, "delete_file", servertest.Args{"path": f.Write("b.txt", "")})
	testenv.Eventually(t, "two requests", func() bool {
		status, _ := f.Operator.Status(t.Context())
		return status.WaitingApprovals == 2
	})
	f.Answer(control.AllowHour)
	if a, b := <-first, <-second; !a.OK || !b.OK {
		t.Errorf("%s\n%s", a.Head, b.Head)
	}
	grants, err := f.Operator.Grants(t.Context())
	if err != nil || len(grants) != 1 || grants[0].ExpiresAt.IsZero() {
		t.Fatalf("grants: %+v, %v", grants, err)
	}
	testenv.Must(t, f.Operator.RevokeGrant(t.Context(), grants[0].ID))
	third := inBackground(t, f.Client, "delete_file", servertest.Args{"path": f.Write("c.txt", "")})
	f.Asked()

	_, err = f.Operator.RevokeToken(t.Context(), "agent")
	testenv.Must(t, err)
	if reply := <-third; reply.Code() != fault.Denied {
		t.Errorf("revoking the token gave %s", reply.Head)
	}
}

func TestAnswerCanAddTheFolderAsAWorkspace(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	testenv.Must(t, os.WriteFile(filepath.Join(f.Outside, "a.txt"), nil, 0o644))
	read := servertest.Args{"path": filepath.Join(f.Outside, "a.txt")}
	f.Fails(fault.ApprovalPending, "read_file", read)
	testenv.Must(t, f.Operator.Answer(t.Context(), f.Asked().ID, control.Answer{
		Choice:       control.AllowOnce,
		AddWorkspace: true,
	}))
	f.OK("read_file", read)
	f.Reopen(nil)
	f.OK("read_file", read)
	reply := f.Fails(fault.InvalidArgument, "read_file", servertest.Args{"path": "a.txt"})
	if !strings.Contains(reply.Errors[0].Message, f.Outside) {
		t.Errorf("with two workspaces, a relative path gave %s", reply.Head)
	}
}

func TestFloodCannotBuryTheUser(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	for i := range 32 {
		f.Fails(fault.ApprovalPending, "read_file", servertest.Args{"path": filepath.Join(f.Outside, fmt.Sprint(i))})
	}
	f.Fails(fault.Busy, "read_file", servertest.Args{"path": f.Outside})
	f.NewClient(control.Token{Name: "other"}).
		Fails(fault.ApprovalPending, "read_file", servertest.Args{"path": f.Outside})
}

func TestLinkSwappedInAfterTheAnswerLeadsNowhere(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeAsk})
	f.Write("dir/keep", "")
	write := servertest.Args{"path": "dir/new.txt", "content": "x"}
	f.Fails(fault.ApprovalPending, "write_file", write)
	f.Answer(control.AllowOnce)
	testenv.Must(t, os.RemoveAll(f.Path("dir")))
	_ = os.Symlink(f.Outside, f.Path("dir"))
	if !isLink(f.Path("dir")) {
		t.Skip("links cannot be made here")
	}
	f.Fails(fault.StaleFile, "write_file", write)
	if entries, _ := os.ReadDir(f.Outside); len(entries) > 0 {
		t.Error("it wrote outside")
	}
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func TestConfigEditHoldsFromTheNextCall(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	f.Write("private/a.txt", "a")
	read := servertest.Args{"path": "private/a.txt"}
	edit := func(text string) {
		testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "config.json"), []byte(text), 0o600))
	}
	edit(`{"mode": "trust", "deny_paths": ["private"]} // mine`)
	f.Fails(fault.Denied, "read_file", read)

	edit(`{"mode": "trust", "deny_path": []}`)
	f.Fails(fault.Denied, "read_file", read)
	status, err := f.Operator.Status(t.Context())
	if err != nil || status.Health.Level != control.Degraded ||
		!strings.Contains(status.Health.Detail, `the nearest is "deny_paths"`) {
		t.Errorf("after a bad edit: %+v, %v", status.Health, err)
	}

	edit(fmt.Sprintf(`{"mode": "trust", "workspaces": [{"path": %q, "read_only": true}]}`, f.Workspace))
	f.OK("read_file", read)
	f.Fails(fault.Denied, "delete_file", read)
}
