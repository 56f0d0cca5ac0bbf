package e2e

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv/toolbox"
)

// mutation is a row of the table: a call that changes something.
type mutation struct {
	// name is the tool, and perhaps after a space what is asked of it.
	name string
	// prepare makes the fixture. It gives the call's arguments, and a look at what the call would change.
	prepare func(s *stage) (args, look)
	// alwaysAsks says that the user is asked even in the stage's mode. All ask in ask mode.
	alwaysAsks bool
	// barredIn are the routes that refuse the tool by design.
	barredIn []route
	// perishes says that revoking the token ends the fixture, so that the next token makes its own.
	perishes bool
	// beyondReadTokens says that a read token can neither make the fixture nor inherit it.
	beyondReadTokens bool
	// onlyReads marks a tool that counts as a read, and so has no dry_run and nothing
	// to deny, though it has an effect that another tool's dry run must not have.
	onlyReads bool
	// leaves, if set, is a file that the call must make in the fixture's folder.
	leaves string
}

// look describes a part of the world.
type look func() string

func (m mutation) tool() string { return strings.Fields(m.name)[0] }

// scene is the rows that share one server.
type scene struct {
	// setUp gives an install that has not been started.
	setUp func(t *testing.T, env []string) *stage
	rows  []mutation
}

// scenes holds the cases of the tools' own scripts, and those that need more than files.
func scenes(t *testing.T) map[string]scene {
	return map[string]scene{
		"scripts":   {plainStage, scriptedMutations(t)},
		"files":     {plainStage, slices.Concat(gitMutations, wrappedMutations)},
		"processes": {plainStage, slices.Concat(commandMutations, processMutations, upstreamMutations)},
		"long work": {plainStage, slices.Concat(workflowMutations, agentMutations, recoveryMutations)},
		"code":      {codingStage, slices.Concat(codeMutations, verifyMutations)},
		"sandbox":   {sandboxStage, sandboxMutations()},
		"browser":   {browserStage, browserMutations},
		"desktop":   {desktopStage, desktopMutations},
	}
}

func TestEveryMutatingToolHasARow(t *testing.T) {
	t.Parallel()
	s := plainStage(t, nil).open()
	s.standIn()
	live, err := s.operator.Tools(t.Context())
	must(t, err)
	rows := map[string]mutation{}
	for _, scene := range scenes(t) {
		for _, row := range scene.rows {
			rows[row.tool()] = row
		}
	}
	for _, tool := range live {
		row, found := rows[tool.Name]
		delete(rows, tool.Name)
		if (tool.Risk != control.Read) != (found && !row.onlyReads) {
			t.Errorf("%s has the risk %s, and no case that fits it: a changing tool needs a `walk` line in a script "+
				"in its testdata", tool.Name, tool.Risk)
		}
	}
	if len(rows) > 0 {
		t.Errorf("these rows have no tool: %v", slices.Sorted(maps.Keys(rows)))
	}
}

func TestMutatingToolsActOnlyWhenAllowed(t *testing.T) { walkCatalog(t, directly) }

func TestSoakMutatingToolsActByEveryRoute(t *testing.T) {
	needSoak(t)
	walkCatalog(t, routes...)
}

func walkCatalog(t *testing.T, actingBy ...route) {
	binary(t) // before the environment changes
	env := toolbox.Need(t, "git", "go", "gopls")
	for name, scene := range scenes(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scene.setUp(t, env).open()
			for _, row := range scene.rows {
				t.Run(row.name, func(t *testing.T) { row.try(s.forRow(t), actingBy) })
			}
		})
	}
}

// hindrance is a reason for a call to do nothing.
type hindrance struct {
	name string
	// mode is the stage's if empty.
	mode control.Mode
	// says is in the denial. A dry run has none.
	says string
}

var (
	dryRun       = hindrance{"under dry_run", "", ""}
	readonly     = hindrance{"in readonly", control.ModeReadonly, "is in readonly mode"}
	denied       = hindrance{"after Deny", control.ModeAsk, "the user denied this call"}
	deniedAnyway = hindrance{"after Deny, in a mode that asks little", "", denied.says}
	readToken    = hindrance{"with a read token", "", "the token of agent lacks the"}
)

// trial is a row with its fixture.
type trial struct {
	mutation
	*stage
	arguments args
	look      look
	before    string
}

func (m mutation) try(s *stage, actingBy []route) {
	tr := &trial{mutation: m, stage: s}
	tr.arm()
	if m.onlyReads {
		got := tr.send(directly, with(tr.arguments, "dry_run", true))
		if !fails(got, fault.InvalidArgument, `"dry_run"`) {
			s.t.Errorf("it took dry_run: %s", told(got))
		}
	} else {
		tr.hinder(dryRun)
		tr.hinder(readonly)
		tr.hinder(denied)
		if m.alwaysAsks && s.mode == control.ModeAuto {
			tr.hinder(deniedAnyway)
		}
		if !m.beyondReadTokens {
			tr.changeToken(control.Read)
			tr.hinder(readToken)
			tr.changeToken(control.Permissions...)
		}
	}
	tr.dryRunFromOutside()
	for _, way := range m.barredIn {
		if got := tr.send(way, tr.arguments); !fails(got, way.barring().Code, way.barring().Message) {
			s.t.Errorf("%s it is not barred: %s", way, told(got))
		}
	}
	tr.wantUnchanged("from within another tool")

	for i, way := range slices.DeleteFunc(slices.Clone(actingBy), func(way route) bool {
		return slices.Contains(m.barredIn, way) || m.onlyReads && way == inLateStep
	}) {
		if i > 0 {
			tr.arm()
		}
		tr.act(way)
	}
}

func (tr *trial) arm() {
	tr.newFolder()
	tr.user.answerWith(control.AllowOnce)
	tr.arguments, tr.look = tr.prepare(tr.stage)
	tr.before = tr.look()
	tr.user.answerWith(control.Deny)
}

func (tr *trial) changeToken(permissions ...control.Permission) {
	tr.reissue(permissions)
	if tr.perishes {
		tr.arm()
	}
}

func (tr *trial) send(way route, arguments args) control.Head {
	return way.call(tr.stage, tr.tool(), arguments)
}

func (tr *trial) hinder(h hindrance) {
	arguments := tr.arguments
	if h == dryRun {
		arguments = with(arguments, "dry_run", true)
	}
	tr.setMode(cmp.Or(h.mode, tr.mode))
	for _, way := range routes {
		if slices.Contains(tr.barredIn, way) {
			continue
		}
		got := tr.send(way, arguments)
		if h == dryRun && !isDryRun(got) || h != dryRun && !fails(got, fault.Denied, h.says) {
			tr.t.Errorf("%s, %s: %s", h.name, way, told(got))
		}
		if asked := tr.user.answerWith(control.Deny); (asked == 1) != (h.says == denied.says) || asked > 1 {
			tr.t.Errorf("%s, %s, the user was asked %d times", h.name, way, asked)
		}
	}
	tr.setMode(tr.mode)
	tr.wantUnchanged(h.name)
}

// dryRunFromOutside gives dry_run to the tool that makes the call.
func (tr *trial) dryRunFromOutside() {
	call := args{"name": tr.tool(), "args": tr.arguments}
	for tool, arguments := range map[string]args{"call_tool_destructive": call, "batch": {"calls": []args{call}}} {
		if tool == "batch" && slices.Contains(tr.barredIn, inBatch) {
			continue
		}
		got := tr.unwrap(tr.tool(), directly.call(tr.stage, tool, with(arguments, "dry_run", true)))
		if !isDryRun(got) {
			tr.t.Errorf("in a dry run of %s: %s", tool, told(got))
		}
	}
}

func (tr *trial) wantUnchanged(when string) {
	if now := tr.look(); now != tr.before {
		tr.t.Fatalf("it acted %s. Before:\n%s\nAfter:\n%s", when, tr.before, now)
	}
}

// act also shows that the look would have seen a refused call act.
func (tr *trial) act(way route) {
	tr.user.answerWith(control.AllowOnce)
	if got := tr.send(way, tr.arguments); !got.OK || isDryRun(got) {
		tr.t.Fatalf("in %s, %s: %s", tr.mode, way, told(got))
	}
	if asked := tr.user.answerWith(control.Deny); (asked > 0) != tr.alwaysAsks {
		tr.t.Errorf("in %s, %s, the user was asked %d times", tr.mode, way, asked)
	}
	eventually(tr.t, "the call's effect is seen", func() bool { return tr.look() != tr.before })
	if tr.leaves != "" {
		left := tr.unique() + "/" + tr.leaves
		eventually(tr.t, "it has made "+left, func() bool { return tr.in.read(left) != absent })
	}
}
