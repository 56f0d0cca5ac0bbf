package scenarios

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestSettingsAreSavedAllOrNoneAndKeepComments(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	config := filepath.Join(f.Home, "config.json")
	const original = "{\n\t// mine\n\t\"deny_paths\": [\"*.key\"],\n}\n"
	testenv.Must(t, os.WriteFile(config, []byte(original), 0o600))
	for _, bad := range []control.SettingsChange{
		{Listen: "0.0.0.0:1"},
		{PanelListen: "8766"},
		{Profile: "nope"},
		{ApprovalWait: "1h"},
		{StopHotkey: "ctrl+nope"},
	} {
		bad.RequireMCPAuth = new(false)
		if _, err := f.Operator.ChangeSettings(t.Context(), bad); fault.CodeOf(err) != fault.InvalidArgument {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
	if saved, _ := os.ReadFile(config); string(saved) != original {
		t.Fatalf("a refused change left %s", saved)
	}

	// The fixture sets the first three by flags.
	got, err := f.Operator.ChangeSettings(t.Context(), control.SettingsChange{
		Listen:         "localhost:0",
		Profile:        "git",
		ApprovalWait:   "5",
		RequireMCPAuth: new(false),
	})
	if err != nil || got.Profile != "git" || got.ApprovalWait != "5s" || got.RequireMCPAuth || !got.NeedsRestart ||
		got.NeedsQuit {
		t.Errorf("the settings are %+v: %v", got, err)
	}
	for range 2 {
		testenv.Must(t, f.Operator.AddDenyRule(t.Context(), control.DenyRule{Pattern: "a & b/*"}))
	}
	testenv.Must(t, f.Operator.RemoveDenyRule(t.Context(), "*.key"))
	if rules, err := f.Operator.DenyRules(t.Context()); err != nil ||
		!slices.Equal(rules, []control.DenyRule{{Pattern: "a & b/*"}}) {
		t.Errorf("the rules are %v: %v", rules, err)
	}
	f.Fails(fault.Denied, "read_file", servertest.Args{"path": f.Write("a & b/c", "x")})
	if saved, _ := os.ReadFile(config); !strings.Contains(string(saved), "// mine") {
		t.Errorf("the comment is lost: %s", saved)
	}
}

func TestOperationShowsItsDiffAfterTheFileHasMovedOn(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	path := f.Write("a.txt", "one\r\n")
	edit := func(from, to string) string {
		return f.OK("replace_exact", servertest.Args{"path": path, "old": from, "new": to}).Field("operation_id")
	}
	first := edit("one", "two")
	second := edit("two", "three")
	f.Write("a.txt", "the user's\r\n")

	got, err := f.Operator.Operation(t.Context(), first)
	if err != nil || !strings.HasSuffix(got.Diff, "-one\n+two\n") || len(got.Files) != 1 || got.Files[0].Path != path {
		t.Errorf("the first is %+v: %v", got, err)
	}
	got, err = f.Operator.Operation(t.Context(), second)
	if err != nil || !strings.HasSuffix(got.Diff, "-two\n+three\n") || len(got.Notes) > 0 {
		t.Errorf("the second, which the user overwrote, is %+v: %v", got, err)
	}
	if _, err := f.Operator.Operation(t.Context(), "op_none"); fault.CodeOf(err) != fault.NotFound {
		t.Errorf("an unknown one gave %v", err)
	}
}

func TestProcessesListDeskhandAndItsJobs(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	if runtime.GOOS == "windows" {
		t.Skip("the command is a POSIX shell's")
	}
	f.OK("submit_job", servertest.Args{"command": "sleep 120"})
	defer func() {
		_, err := f.Operator.CancelJobs(t.Context())
		testenv.Must(t, err)
	}()
	testenv.Eventually(t, "the job is listed", func() bool {
		all, err := f.Operator.Processes(t.Context())
		if err != nil || all[0].PID != os.Getpid() || all[0].MemoryBytes == 0 {
			t.Fatalf("the processes are %+v: %v", all, err)
		}
		return slices.ContainsFunc(all, func(process control.Process) bool {
			return process.Role == control.RoleCommand
		})
	})
}
