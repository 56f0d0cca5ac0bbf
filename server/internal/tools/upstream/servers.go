// Package upstream holds the tools that manage the user's other MCP servers.
// Their replies quote nothing of a server that the user has not approved.
package upstream

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/upstream"
	"deskhand/server/internal/upstream/plugin"
)

type toolset struct {
	*domain.Services
	hub     *upstream.Hub
	plugins *plugin.Store
}

func (ts toolset) tools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "upstream_servers",
			Risk: control.Destructive,
			Description: "Lists, adds, updates, removes or restarts the user's other MCP servers, whose tools " +
				"retrieve_tools finds as server:tool. Adding, updating and removing always ask the user. A new " +
				"server's tools stay hidden until they are approved: see quarantine_security.",
			Keywords: "mcp install configure connect proxy",
			Uses: "add, connect, hook up, install, register, remove, disconnect, restart another MCP server, " +
				"integration or connector such as GitHub or Slack; which are configured or connected",
		}, ts.planServers),
		tool.New(tool.Spec{
			Name: "quarantine_security",
			Risk: control.Destructive,
			Description: "Lists the MCP servers with tools that are held back, says how one's tools stand, or asks " +
				"the user to approve them. Only the user is shown a tool that is not approved.",
			Keywords: "mcp upstream new changed hidden review",
			Uses: "which servers or tools are quarantined, held back, blocked, hidden, suspicious, untrusted, " +
				"changed or awaiting approval; review, trust, approve, release a new server",
		}, ts.planQuarantine),
	}
}

type serversArgs struct {
	Operation string            `json:"operation" enum:"list,add,update,remove,restart"`
	Name      string            `json:"name,omitempty" desc:"The server; for all but list."`
	Command   string            `json:"command,omitempty" desc:"The program of a stdio server. With update, command or url replaces the whole entry."`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty" desc:"With update, these are added to those that it has."`
	Cwd       string            `json:"cwd,omitempty"`
	URL       string            `json:"url,omitempty" desc:"The address of a remote server."`
	Type      string            `json:"type,omitempty" enum:"stdio,http,sse" desc:"Found out if left out."`
	Headers   map[string]string `json:"headers,omitempty" desc:"As env."`
	Enabled   *bool             `json:"enabled,omitempty"`
}

// serverData leaves out the command, which may name private things, and the
// server's own words about a failure.
type serverData struct {
	Name        string              `json:"name"`
	Kind        control.ServerKind  `json:"kind"`
	State       control.ServerState `json:"state"`
	Health      control.Health      `json:"health"`
	Quarantined bool                `json:"quarantined"`
	Tools       int                 `json:"tools"`
	HeldTools   int                 `json:"held_tools"`
}

func dataOf(s control.Server) serverData {
	s.Health.Detail = ""
	return serverData{s.Name, s.Kind, s.State, s.Health, s.Quarantined, s.Tools, s.HeldTools}
}

func (ts toolset) planList(call tool.Call, wanted func(control.Server) bool) *tool.Plan {
	page := tool.Page[serverData]{Items: []serverData{}}
	for _, s := range ts.hub.Servers() {
		if ts.Catalog.AllowsServer(call.Client(), s.Name) && wanted(s) {
			page.Items = append(page.Items, dataOf(s))
		}
	}
	return planRead("List the upstream servers", &tool.Result{
		Summary: tool.Counted(len(page.Items), "server", "servers"),
		Data:    page,
	})
}

func planRead(summary string, result *tool.Result) *tool.Plan {
	return &tool.Plan{Summary: summary, Effects: []tool.Effect{{Kind: tool.Inspect}}, Run: tool.Reply(result)}
}

func (ts toolset) checkName(call tool.Call, name string) error {
	if name == "" {
		return fault.Errorf(fault.InvalidArgument, `the argument "name" is missing`)
	}
	if !ts.Catalog.AllowsServer(call.Client(), name) {
		return fault.Errorf(fault.Denied, "the token of %s does not allow the server %.64q", call.Client().Name, name)
	}
	return nil
}

// planAction plans an action on a server, whose reply is how it then stands.
func (ts toolset) planAction(
	kind tool.EffectKind,
	name, verb, done string,
	act func(context.Context) error,
) *tool.Plan {
	return &tool.Plan{
		Summary: verb + " the MCP server " + name,
		Effects: []tool.Effect{{Kind: kind, Target: "the server " + name}},
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			if err := act(context.WithoutCancel(ctx)); err != nil {
				return nil, err
			}
			result := &tool.Result{Summary: done + " the server " + name}
			if s, err := ts.hub.Settled(ctx, name); err == nil {
				result.Data = dataOf(s)
				if s.HeldTools > 0 {
					result.NextActions = []string{"Tools are held back. quarantine_security with operation approve " +
						"asks the user to review them."}
				}
			}
			return result, nil
		},
	}
}

func (ts toolset) planServers(_ context.Context, call tool.Call, args serversArgs) (*tool.Plan, error) {
	if args.Operation == "list" {
		return ts.planList(call, func(control.Server) bool { return true }), nil
	}
	if err := ts.checkName(call, args.Name); err != nil {
		return nil, err
	}
	if args.Operation == "add" || args.Operation == "update" {
		return ts.planSave(args)
	}
	s, err := ts.hub.Server(args.Name)
	if err != nil {
		return nil, err
	}
	plan := ts.planAction(tool.Irreversible, s.Name, "Restart", "Restarted", func(ctx context.Context) error {
		return ts.hub.Restart(ctx, s.Name)
	})
	plan.Preview.Notes = []string{"Its calls under way are cut short."}
	if args.Operation == "remove" {
		plan = ts.planAction(tool.Extend, s.Name, "Remove", "Removed", func(ctx context.Context) error {
			return ts.hub.Remove(ctx, s.Name)
		})
		plan.Preview.Notes = []string{"Its approvals, its stored secrets and its log go too."}
	}
	plan.Preview.Command = s.Launch
	plan.ForUserOnly = true
	return plan, nil
}

func (ts toolset) planSave(args serversArgs) (*tool.Plan, error) {
	entry := control.ServerEntry{Name: args.Name}
	verb := "Add"
	done := "Added"
	save := ts.hub.Add
	err := ts.hub.CheckFreeName(args.Name)
	if args.Operation == "update" {
		verb, done, save = "Change", "Changed", ts.hub.Update
		entry, err = ts.hub.Entry(args.Name)
	}
	if err != nil {
		return nil, err
	}
	entry = args.applyTo(entry)
	if err := ts.hub.Check(entry); err != nil {
		return nil, err
	}
	plan := ts.planAction(tool.Extend, entry.Name, verb, done, func(ctx context.Context) error {
		return save(ctx, entry)
	})
	launch, notes := upstream.Describe(entry)
	switch {
	case entry.Disabled:
		notes = append(notes, "It is disabled, so it does not run.")
	case entry.Command == "":
		notes = append(notes, "Deskhand connects to it now, and at every start.")
	case entry.Sandbox == nil:
		notes = append(notes, "It runs with your full rights: now, and at every start of Deskhand.")
	}
	plan.Preview = control.Preview{
		Command: launch,
		Notes:   append(notes, "Agents get none of its tools that you have not approved."),
	}
	plan.ForUserOnly = args.Operation == "update"
	return plan, nil
}

// applyTo lays the arguments over an entry. Another program or address inherits
// nothing of the last one's but its sandbox.
func (args serversArgs) applyTo(entry control.ServerEntry) control.ServerEntry {
	if args.Command != "" || args.URL != "" {
		fresh := control.ServerEntry{
			Name:       entry.Name,
			Command:    args.Command,
			URL:        args.URL,
			Disabled:   entry.Disabled,
			TimeoutSec: entry.TimeoutSec,
		}
		if args.Command != "" {
			fresh.Sandbox = entry.Sandbox
		}
		entry = fresh
	}
	if args.Args != nil {
		entry.Args = slices.Clone(args.Args)
	}
	entry.Type = cmp.Or(control.ServerKind(args.Type), entry.Type)
	entry.Cwd = cmp.Or(args.Cwd, entry.Cwd)
	entry.Env = joined(entry.Env, args.Env)
	entry.Headers = joined(entry.Headers, args.Headers)
	if args.Enabled != nil {
		entry.Disabled = !*args.Enabled
	}
	return entry
}

func joined(old, added map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, old)
	maps.Copy(all, added)
	return all
}
