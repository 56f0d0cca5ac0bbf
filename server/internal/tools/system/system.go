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

// Tools returns the domain's tools. isWorker knows Deskhand's workers.
func Tools(isWorker func(pid int) bool) []*tool.Tool {
	spec := func(name, keywords, description string) tool.Spec {
		return tool.Spec{Name: name, Domain: tool.System, Risk: control.Read, Description: description, Keywords: keywords}
	}
	kill := spec("kill_process", "terminate stop end task hung",
		"Ends one process by its pid and says whether it has gone. It cannot be undone. For a job of yours use cancel_job, which ends its children too.")
	kill.Risk, kill.AfterCrash = control.Destructive, KillAfterCrash
	return []*tool.Tool{
		reading(spec("system_info", "os version hardware ram free space uptime hostname",
			"Gives the operating system, processors, memory and disks of this computer. Choose it to learn the platform or how much room is left."),
			"Read system figures", machineInfo),
		reading(spec("list_processes", "running programs tasks ps top usage",
			"Lists running processes with their memory, largest first. Filter by name, or sort by cpu to find what keeps the computer busy."),
			"List processes", listProcesses),
		reading(spec("process_info", "pid command line parent children",
			"Gives one process's program, command line, folder, children and listening ports. Secrets in the command line are masked."),
			"Inspect a process", processInfo),
		tool.New(kill, killer{isWorker}.plan),
		reading(spec("list_ports", "listening sockets network netstat tcp udp address in use",
			"Lists the ports that are open for connections, each with its process. Choose it to find what holds a port."),
			"List ports", listPorts),
		tool.New(spec("environment_variables", "env path settings",
			"Lists the names of the environment variables that commands get. Values come only with include_values, which asks the user; secrets in them are masked."),
			planEnvironment),
		reading(spec("installed_software", "applications packages programs versions",
			"Lists the installed applications and system packages with their versions. Give query to check for one."),
			"List installed software", listSoftware),
		reading(spec("system_services", "daemons systemd launchd units",
			"Lists the system's services and whether each is running. Give query to check for one."),
			"List services", listServices),
	}
}

// reading declares a tool that only reads system figures.
func reading[A any](spec tool.Spec, summary string, read func(context.Context, A) (*tool.Result, error)) *tool.Tool {
	return tool.New(spec, func(_ context.Context, _ tool.Call, args A) (*tool.Plan, error) {
		return &tool.Plan{
			Summary: summary, Effects: []tool.Effect{{Kind: tool.Inspect}},
			Run: func(ctx context.Context, _ string) (*tool.Result, error) { return read(ctx, args) },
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
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(s.Query)) })
}

func paged[T any](what string, items []T, paging Paging) *tool.Result {
	page := tool.PageOf(items, paging.Offset, cmp.Or(paging.Limit, 100))
	return &tool.Result{Summary: fmt.Sprintf("Listed %d of %d %s", len(page.Items), len(items), what), Data: page}
}

// known drops the error of a figure that this user or system may not have;
// the reply then leaves that member out.
func known[T any](value T, _ error) T { return value }
