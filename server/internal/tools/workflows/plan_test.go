package workflows_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/work/workflow"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestFaultyDefinitionsNameTheirFault(t *testing.T) {
	f := start(t, "")
	read := func(name string, more ...args) args { return step(name, "read_file", args{"path": "a"}, more...) }
	needs := func(names ...string) args { return args{"needs": names} }
	var many []args
	for i := range 201 {
		many = append(many, read(fmt.Sprint("s", i)))
	}
	swollen := defining(step("a", "run_process", args{
		"executable": "x",
		"args":       strings.Fields(strings.Repeat("{{parameters.big}} ", 10_000)),
	}))
	swollen["parameters"] = args{"big": strings.Repeat("x", 1<<20)}
	for _, c := range []struct {
		source args
		code   fault.Code
		says   string
	}{
		{args{}, fault.InvalidArgument, "either definition or builtin"},
		{args{"definition": args{"name": "x", "steps": []args{}}}, fault.InvalidArgument, "no steps"},
		{defining(many...), fault.TooLarge, "at most 200 steps"},
		{swollen, fault.TooLarge, "over 8 MiB"},
		{defining(read("a"), read("a")), fault.InvalidArgument, "two steps are named"},
		{defining(read("a.b")), fault.InvalidArgument, "a name has up to"},
		{defining(step("a", "raed_file", nil)), fault.NotFound, `the nearest is "read_file"`},
		{defining(step("a", "read_file", args{"pth": "a"})), fault.InvalidArgument, `step "a": unknown argument "pth"`},
		{
			defining(read("a"), step("b", "read_file", args{"start_line": "{{steps.a.data.lines}}"})),
			fault.InvalidArgument, `"path" is missing`,
		},
		{
			defining(read("a", needs("b")), read("b", needs("c")), read("c", needs("a"))), fault.InvalidArgument,
			"a needs b needs c needs a",
		},
		{defining(step("a", "read_file", args{"path": "{{steps.a.data.path}}"})), fault.InvalidArgument, "a needs a"},
		{defining(read("first"), read("b", needs("frist"))), fault.InvalidArgument, `the nearest is "first"`},
		{
			defining(step("a", "read_file", args{"path": "{{steps.z.data.path}}"})), fault.InvalidArgument,
			`"z", which is no step`,
		},
		{
			defining(step("a", "read_file", args{"path": "{{parameters.path}}"})), fault.InvalidArgument,
			"{{parameters.path}} has no value",
		},
		{defining(step("a", "read_file", args{"path": "{{event.path}}"})), fault.InvalidArgument, "no value here"},
		{
			defining(read("a", args{"verify": []args{{"equals": "1", "tool": "server_health"}}})),
			fault.InvalidArgument,
			"equals needs a field",
		},
		{defining(read("a", args{"compensate": args{"tool": "nothing"}})), fault.NotFound, "the rollback of step"},
		{defining(step("a", "workflow_start", nil)), fault.Denied, "cannot call workflow_start"},
		{defining(step("a", "call_tool_destructive", args{"name": "workflow_start"})), fault.Denied, "cannot call"},
		{
			args{"builtin": "safe_git_commit", "parameters": args{"path": "."}},
			fault.InvalidArgument,
			`"message" is missing`,
		},
	} {
		for _, tool := range []string{"workflow_plan", "workflow_start"} {
			wantIn(t, f.Fails(c.code, tool, c.source).Errors[0].Message, c.says)
		}
	}
	wantIn(t, f.OK("workflow_list", nil).Head, "0 workflows")
}

func TestPlanShowsWhatWillAskAndNoMore(t *testing.T) {
	f := start(t, "")
	testenv.Must(t, os.WriteFile(f.mark("private.txt"), []byte("hush\n"), 0o600))
	reply := f.OK("workflow_plan", defining(
		step("make", "write_file", writing("a.txt", "see {{steps.make.data.sha256}}")),
		step("drop", "delete_file", args{"path": "a.txt"}),
		step("run", "run_process", acting("say=x")),
		step("later", "read_file", args{"path": "{{steps.make.data.path}}"}),
		step("peek", "replace_exact", args{"path": f.mark("private.txt"), "old": "husk", "new": "x"}),
	))
	items := servertest.Data[struct{ Items []workflow.Prospect }](t, reply).Items
	var decisions []string
	for _, item := range items {
		decisions = append(decisions, item.Decision)
	}
	wantIn(t, strings.Join(decisions, " "), "allow ask ask unknown ask")
	wantIn(t, strings.Join(items[1].Effects, "\n")+items[1].Problem, "delete "+f.Path("a.txt"), "does not exist")
	wantIn(t, reply.Head, `"asks_at_start":true`, "stays as it is written")
	peek := items[4]
	if peek.Problem != "" || peek.Summary != "" || strings.Contains(reply.Head, "hush") || f.has("a.txt") {
		t.Fatalf("the plan gave away or did too much: %s", reply.Head)
	}
	f.wantNoQuestion()
}

func TestStepsHaveTheRightsOfTheirClient(t *testing.T) {
	f := start(t, control.ModeTrust)
	f.Write("a.txt", "a\n")
	write := defining(step("w", "write_file", writing("b.txt", "b")))
	reader := f.NewClient(control.Token{
		Name:        "reader",
		TokenLimits: control.TokenLimits{Permissions: []control.Permission{control.Read}},
	})
	wantIn(t, reader.Fails(fault.Denied, "workflow_start", write).Head, "lacks the write permission")
	f.Fails(fault.Denied, "call_tool_read", args{"name": "workflow_start", "args": write})

	// A step whose arguments are not known beforehand is judged when it runs.
	id := reader.OK("workflow_start", defining(
		step("r", "get_file_info", args{"path": "a.txt"}),
		step("w", "delete_file", args{"path": "{{steps.r.data.path}}"}),
	)).Field("workflow_id")
	reader.Fails(fault.Denied, "workflow_execute", named(id))
	for _, tool := range []string{
		"workflow_status", "workflow_execute", "workflow_cancel", "workflow_rollback", "workflow_operations",
	} {
		f.Fails(fault.NotFound, tool, named(id))
	}

	write["hold"] = true
	held := f.begin(write)
	f.Fails(fault.Denied, "call_tool_read", args{"name": "workflow_execute", "args": named(held)})
	_, err := f.Operator.SetMode(t.Context(), control.ModeReadonly)
	testenv.Must(t, err)
	f.Fails(fault.Denied, "workflow_execute", named(held))
	if f.has("b.txt") || !f.has("a.txt") {
		t.Fatal("a step ran beyond its client's rights")
	}
}
