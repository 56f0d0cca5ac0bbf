// Package system is the tools that look at the computer and end processes.
package system

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// tools takes the function that knows Deskhand's workers.
func tools(isWorker func(pid int) bool) []*tool.Tool {
	kill := tool.Spec{
		Name:       "kill_process",
		Risk:       control.Destructive,
		AfterCrash: KillAfterCrash,
		Description: "Ends one process by its pid and says whether it has gone. It cannot be undone. For a job of " +
			"yours use cancel_job, which ends its children too.",
		Keywords: "terminate stop end task hung",
		Uses: "kill, force quit, terminate, end a frozen, hung, stuck, unresponsive, runaway program or " +
			"process that is not responding or won't close; end task",
	}
	return []*tool.Tool{
		readTool(tool.Spec{
			Name: "system_info",
			Risk: control.Read,
			Description: "Gives the operating system, processors, memory and disks of this computer. Choose it to " +
				"learn the platform or how much room is left.",
			Keywords: "os version hardware ram free space uptime hostname",
			Uses: "what computer, machine or laptop is this; specs, hardware, operating system, Windows or " +
				"Linux version; how much memory, RAM, free disk space or room is left, drive full; how many cores; " +
				"hostname, uptime",
		},
			"Read system figures", machineInfo),
		readTool(tool.Spec{
			Name: "list_processes",
			Risk: control.Read,
			Description: "Lists running processes with their memory, largest first. Filter by name, or sort by cpu " +
				"to find what keeps the computer busy.",
			Keywords: "running programs tasks ps top usage",
			Uses: "what is running, using, eating or hogging my CPU or memory; why is my computer slow, hot, " +
				"loud, lagging; task manager, top, heaviest programs; is this program running",
		},
			"List processes", listProcesses),
		readTool(tool.Spec{
			Name: "process_info",
			Risk: control.Read,
			Description: "Gives one process's program, command line, folder, children and listening ports. Secrets " +
				"in the command line are masked.",
			Keywords: "pid command line parent children",
			Uses: "what is this process or pid, details, more about it; who started it, parent, children, " +
				"command line, where does it run from",
		},
			"Inspect a process", processInfo),
		tool.New(kill, killer{isWorker}.plan),
		readTool(tool.Spec{
			Name: "list_ports",
			Risk: control.Read,
			Description: "Lists the ports that are open for connections, each with its process. Choose it to find " +
				"what holds a port.",
			Keywords: "listening sockets network netstat tcp udp address in use",
			Uses: "what is using, listening on, occupying or blocking this port; address already in use, " +
				"taken, free; open ports, sockets, network connections, netstat",
		},
			"List ports", listPorts),
		tool.New(tool.Spec{
			Name: "environment_variables",
			Risk: control.Read,
			Description: "Lists the names of the environment variables that commands get. Values come only with " +
				"include_values, which asks the user; secrets in them are masked.",
			Keywords: "env path settings",
			Uses: "what is my PATH, HOME, JAVA_HOME or proxy set to; is this env var, variable or API key " +
				"set, defined or exported",
		},
			planEnvironment),
		readTool(tool.Spec{
			Name: "installed_software",
			Risk: control.Read,
			Description: "Lists the installed applications and system packages with their versions. Give query to " +
				"check for one.",
			Keywords: "applications packages programs versions",
			Uses: "do I have this program, app or package installed; which version of Python, Node, Java or " +
				"Docker is on this computer; list my applications, inventory",
		},
			"List installed software", listSoftware),
		readTool(tool.Spec{
			Name:        "system_services",
			Risk:        control.Read,
			Description: "Lists the system's services and whether each is running. Give query to check for one.",
			Keywords:    "daemons systemd launchd units",
			Uses: "is the service or daemon running, started, enabled, up; Docker, database, Postgres, SSH, " +
				"Bluetooth, print spooler; systemd units, Windows services",
		},
			"List services", listServices),
	}
}

// readTool declares a tool that only reads system figures.
func readTool[A any](spec tool.Spec, summary string, read func(context.Context, A) (*tool.Result, error)) *tool.Tool {
	return tool.New(spec, func(_ context.Context, _ tool.Call, args A) (*tool.Plan, error) {
		return &tool.Plan{
			Summary: summary,
			Effects: []tool.Effect{{Kind: tool.Inspect}},
			Run:     func(ctx context.Context, _ string) (*tool.Result, error) { return read(ctx, args) },
		}, nil
	})
}

// Paging is the arguments of a list.
type Paging struct {
	Offset int `json:"offset,omitempty" min:"0"`
	Limit  int `json:"limit,omitempty" min:"1" max:"1000" desc:"Default 100."`
}

// Search is the arguments of a list that can be narrowed.
type Search struct {
	Query string `json:"query,omitempty" desc:"Only those whose name holds this, in any case."`
	Paging
}

func (s Search) finds(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.Contains(strings.ToLower(name), strings.ToLower(s.Query))
	})
}

func paged[T any](what string, items []T, paging Paging) *tool.Result {
	page := tool.PageOf(items, paging.Offset, cmp.Or(paging.Limit, 100))
	return &tool.Result{Summary: fmt.Sprintf("Listed %d of %d %s", len(page.Items), len(items), what), Data: page}
}

// orZero drops the error of a figure that this user or system may not have;
// the reply then leaves that member out.
func orZero[T any](value T, _ error) T { return value }
