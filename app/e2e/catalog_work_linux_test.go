package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"

	"deskhand/server/control"
	"deskhand/server/testenv/standin"
	"deskhand/server/testenv/testprogram"
)

// aliveness looks at the test program that writes its pid to the fixture's file pid.
func (s *stage) aliveness() look {
	process := testprogram.Find(s.t, s.path("pid"))
	return func() string { return fmt.Sprint("alive: ", process.Alive()) }
}

var processMutations = []mutation{
	{name: "cancel_job", prepare: func(s *stage) (args, look) {
		return args{"job_id": s.made("job_id", "submit_job", acting("pid="+s.path("pid"), "hang"))}, s.aliveness()
	}},
	{name: "kill_process", prepare: func(s *stage) (args, look) {
		return args{
			"pid": spawn(s.t, exec.Command(testprogram.Program(),
				testprogram.Args("pid="+s.path("pid"), "hang")...)).cmd.Process.Pid,
		}, s.aliveness()
	}},
	{name: "send_webhook", prepare: func(s *stage) (args, look) {
		var requests atomic.Int32
		receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		s.t.Cleanup(receiver.Close)
		return args{"url": receiver.URL}, func() string { return fmt.Sprint(requests.Load(), " requests") }
	}},
}

// newServer offers a tool that writes, from a folder of its own.
func (s *stage) newServer() standin.Folder {
	folder := standin.Folder(s.in.t.TempDir())
	must(s.t, folder.Offer(standin.Tool("write", "Writes.", false)))
	return folder
}

// addServer returns once the server has listed its tools, which are held back.
func (s *stage) addServer(name string) (standin.Folder, []control.ServerTool) {
	folder := s.newServer()
	ctx := s.t.Context()
	_ = s.operator.RemoveServer(ctx, name) // there may be none
	_, err := s.operator.AddServer(ctx, folder.Entry(name))
	must(s.t, err)
	tools, err := s.operator.ServerTools(ctx, name, true)
	must(s.t, err)
	return folder, tools
}

// standIn adds the server "up", approved.
func (s *stage) standIn() standin.Folder {
	folder, tools := s.addServer("up")
	_, err := s.operator.ApproveTools(s.t.Context(), "up", tools)
	must(s.t, err)
	return folder
}

// servers looks at the config, at what is held back, and at how often a stand-in has been started and called.
func (s *stage) servers(folder standin.Folder) look {
	return func() string {
		config, err := os.ReadFile(s.in.home + "/config.json")
		must(s.t, err)
		var held []int
		for _, server := range known(s, (*control.Client).Servers) {
			held = append(held, server.HeldTools)
		}
		return fmt.Sprint(decode[struct{ MCPServers map[string]args }](config), held, folder.Noted("starts"),
			folder.Noted("calls"))
	}
}

func onStandIn(name string, arguments args) mutation {
	return mutation{name: name, prepare: func(s *stage) (args, look) { return arguments, s.servers(s.standIn()) }}
}

var upstreamMutations = []mutation{
	onStandIn("up:write", args{"text": "hello"}),
	onStandIn("upstream_servers restart", args{"operation": "restart", "name": "up"}),
	onStandIn("upstream_servers update", args{"operation": "update", "name": "up", "enabled": false}).asking(),
	onStandIn("upstream_servers remove", args{"operation": "remove", "name": "up"}).asking(),
	{name: "upstream_servers add", alwaysAsks: true, prepare: func(s *stage) (args, look) {
		folder := s.newServer()
		entry := folder.Entry(s.unique())
		return args{
			"operation": "add",
			"name":      entry.Name,
			"command":   entry.Command,
			"args":      entry.Args,
		}, s.servers(folder)
	}},
	{name: "quarantine_security approve", alwaysAsks: true, prepare: func(s *stage) (args, look) {
		folder, _ := s.addServer("held")
		return args{"operation": "approve", "name": "held"}, s.servers(folder)
	}},
}

// restingWorkflow runs one until it has come to rest.
func (s *stage) restingWorkflow(steps ...args) args {
	named := args{"workflow_id": s.made("workflow_id", "workflow_start", workflowOf(steps...))}
	s.do("workflow_status", with(named, "wait_sec", 45))
	return named
}

func (s *stage) workflow(named args) control.Workflow {
	w, err := s.operator.Workflow(s.t.Context(), named["workflow_id"].(string))
	must(s.t, err)
	return w
}

// stopping is a row on a running workflow that a read token can start too.
func stopping(name string) mutation {
	return mutation{name: name, perishes: true, barredIn: inWorkflows, prepare: func(s *stage) (args, look) {
		named := args{"workflow_id": s.made("workflow_id", "workflow_start",
			workflowOf(args{
				"name":        "wait",
				"tool":        "read_file",
				"args":        args{"path": s.path("never")},
				"max_retries": 10,
			}))}
		return named, func() string { return fmt.Sprint("it moves: ", s.workflow(named).Active()) }
	}}
}

func (s *stage) newRule() args {
	rule := workflowOf(args{"name": "write", "tool": "write_file", "args": s.newFile()})
	rule["name"], rule["trigger"] = s.unique(), args{"type": "webhook"}
	return rule
}

func (s *stage) rules() string { return fmt.Sprint(len(known(s, (*control.Client).Rules)), " rules") }

var workflowMutations = []mutation{
	onFiles("workflow_execute", func(s *stage) args {
		defer s.file("late", "") // for want of which it has failed
		return s.restingWorkflow(args{"name": "read", "tool": "read_file", "args": args{"path": s.path("late")}}, args{
			"name": "write",
			"tool": "write_file",
			"args": s.newFile(),
		})
	}).barred(inWorkflows...),
	onFiles("workflow_rollback", func(s *stage) args {
		return s.restingWorkflow(args{"name": "write", "tool": "write_file", "args": s.newFile()})
	}).barred(inWorkflows...),
	stopping("workflow_pause"),
	stopping("workflow_cancel"),
	{
		name:       "automation_create",
		alwaysAsks: true,
		barredIn:   inWorkflows,
		prepare:    func(s *stage) (args, look) { return s.newRule(), s.rules },
	},
	{name: "automation_delete", barredIn: inWorkflows, prepare: func(s *stage) (args, look) {
		return args{"rule_id": s.made("rule_id", "automation_create", s.newRule())}, s.rules
	}},
}

func (s *stage) project() args {
	s.file("PROJECT_GOAL.md", "- [ ] Tidy up\n")
	return args{"project_dir": s.folder}
}

var agentMutations = []mutation{
	onFiles("codex_task", func(s *stage) args { return with(s.project(), "prompt", "Tidy up") }).asking(),
	{name: "start_project_loop", alwaysAsks: true, prepare: func(s *stage) (args, look) {
		return s.project(), func() string {
			return fmt.Sprint(len(known(s, (*control.Client).Loops)), " runs\n", s.files())
		}
	}},
	{name: "stop_loop", perishes: true, prepare: func(s *stage) (args, look) {
		// A read token can start no loop, so it tries its name's last one, which has ended.
		if slices.Contains(s.token.Permissions, control.Destructive) {
			s.file("stay", "")
			s.do("start_project_loop", s.project())
		}
		newest := func() control.Loop { return known(s, (*control.Client).Loops)[0] }
		return args{"run_id": newest().ID}, func() string { return fmt.Sprint("it runs: ", newest().State.Active()) }
	}},
}

// afterCrash is a row on a workflow's edit that a kill has cut short. Something else changed the
// file, and has since put it back.
func afterCrash(name string, arguments func(named, operation args) args) mutation {
	return mutation{name: name, prepare: func(s *stage) (args, look) {
		named := args{
			"workflow_id": s.made("workflow_id", "workflow_start",
				workflowOf(args{"name": "edit", "tool": "safe_refactor", "args": args{
					"edits":              []args{{"path": s.file("a.txt", "old"), "old": "old", "new": "new"}},
					"validation_command": "echo other > a.txt; sleep 90",
					"cwd":                s.folder,
				}})),
		}
		eventually(s.t, "the check runs", func() bool { return s.in.read(s.unique()+"/a.txt") == "other\n" })
		s.server.kill()
		s.serve()
		s.file("a.txt", "old")
		s.do("workflow_status", with(named, "wait_sec", 45))
		return arguments(named, args{"operation_id": s.workflow(named).Steps[0].OperationID}), func() string {
			return fmt.Sprint(known(s, (*control.Client).Uncertain), s.workflow(named).Steps[0].State)
		}
	}}
}

var recoveryMutations = []mutation{
	afterCrash("reconcile_operation", func(_, operation args) args { return operation }),
	afterCrash("acknowledge_uncertain_operation", func(_, operation args) args { return operation }).asking(),
	afterCrash("workflow_reconcile", func(named, _ args) args { return named }).barred(inWorkflows...),
	afterCrash("workflow_reconcile with an outcome", func(named, _ args) args {
		return with(named, "outcome", "done")
	}).
		barred(inWorkflows...).asking(),
}
