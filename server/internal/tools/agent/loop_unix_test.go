//go:build unix

package agent_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
)

const check = "cat answer; test \"$(cat answer)\" = 42"

func checked(more args) args {
	more["verification_commands"] = []string{check}
	return more
}

func TestOnePopUpCoversTheVerification(t *testing.T) {
	p := newProject(t, "- [ ] Answer\n- [ ] The check passes\n- [ ] Describe it in NOTES.md",
		move{Write: files{"answer": "forty-one"}}, move{Write: files{"answer": "42"}}, move{},
		move{Write: files{"NOTES.md": ""}})
	reply, asked := p.allowed("start_project_loop", checked(args{}))
	wantIn(t, asked.Preview.Command+strings.Join(append(asked.Preview.Notes[:3], asked.Preview.Steps...), "\n"), check,
		"neither sees nor asks", "outside the sandbox", "\n> - [ ] The check passes\n")
	run := p.ends(reply.Field("run_id"), control.LoopCompleted, "not_done", "done", "not_done", "done")
	wantIn(t, p.turns()[1].Prompt, "exited with code 1\nforty-one")
	if !run.Verified {
		t.Error("it is not verified")
	}
	wantIn(t, run.Report, "NOTES.md does not exist",
		"- [x] Answer (1 file changed, and the verification commands pass)")
	p.Fails(fault.ApprovalPending, "submit_job", args{"command": check}) // the approval was the loop's alone
}

func TestAProjectOutsideTheWorkspacesAsksOnce(t *testing.T) {
	p := newProject(t, "- Answer", move{Write: files{"answer": "42"}})
	p.ends(p.start(checked(args{"project_dir": t.TempDir(), "goal_file": p.Path("PROJECT_GOAL.md")})),
		control.LoopCompleted, "done")
}

func TestTheReadsOfAnUnderstoodCheckAreApprovedToo(t *testing.T) {
	p := newProject(t, "- Answer", move{Write: files{"answer": "42"}})
	p.ends(p.start(args{
		"project_dir": t.TempDir(), "goal_file": p.Path("PROJECT_GOAL.md"),
		"verification_commands": []string{"grep -q 42 answer"},
	}), control.LoopCompleted, "done")
}

func TestOneChangeMayServeTwoItems(t *testing.T) {
	p := newProject(t, "- Answer\n- The check passes", move{Write: files{"answer": "42"}})
	wantIn(t, p.ends(p.start(checked(args{})), control.LoopCompleted, "done", "done").Report,
		"failed at the start, and now pass")
}

func TestPassingFromTheStartProvesNothing(t *testing.T) {
	p := newProject(t, "- Add a feature")
	p.Write("answer", "42")
	p.ends(p.start(checked(args{"max_iterations": 1})), control.LoopLimitReached, "not_done")
}

func TestATickedGoalMustStillPass(t *testing.T) {
	p := newProject(t, "- [x] Answer", move{Write: files{"answer": "42"}})
	p.ends(p.start(checked(args{})), control.LoopCompleted, "done")
	p.ends(p.start(checked(args{})), control.LoopCompleted)
}

func TestDroppingTestsIsNoEvidence(t *testing.T) {
	const test = "def test_a(): pass\n"
	p := newProject(t, "- Answer",
		move{Write: files{"answer": "42"}, Remove: "test_a.py"}, move{
			Write: files{"test_a.py": "@pytest.mark.skip\n" + test},
		}, move{Write: files{"test_a.py": test}})
	p.Write("test_a.py", test)
	wantIn(t, p.ends(p.start(checked(args{})), control.LoopCompleted, "not_done", "not_done", "done").Report,
		"test_a.py was deleted", "test_a.py are now skipped")
}

func TestReview(t *testing.T) {
	p := newProject(t, "The answer is known.")
	p.Write("answer", "forty-one")
	reply, _ := p.allowed("review_current_state", checked(args{}))
	wantIn(t, reply.Head+reply.Text, `"complete":false`, "` fails (job_", `"The answer is known."]`, "forty-one")
	p.Write("answer", "42")
	reply, _ = p.allowed("review_current_state", checked(args{}))
	wantIn(t, reply.Head, `"complete":true,"verified":true,"remaining_gaps":[]`)
}

func TestTheAgentsWordIsNoEvidence(t *testing.T) {
	p := newProject(t, "- [ ] one", move{}, move{Write: files{"PROJECT_GOAL.md": "- [x] one"}})
	run := p.ends(p.start(args{"max_iterations": 2}), control.LoopLimitReached, "not_done", "not_done")
	wantIn(t, run.Report, "- [ ] one", "the goal file was edited", "The agent says: All done.")
	wantIn(t, p.OK("review_current_state", args{"project_dir": "."}).Head, `"complete":false`,
		`"remaining_gaps":["one"]`)
}

func TestAnAgentThatKeepsFailingEndsTheRun(t *testing.T) {
	failing := move{Fail: "no login", Write: files{"half": ""}}
	p := newProject(t, "- one", failing, failing, failing)
	wantIn(t, p.ends(p.start(args{}), control.LoopFailed, "failed", "failed", "failed").Detail, "no login")
}

func TestHeldPrompts(t *testing.T) {
	const goal = "- Tidy up\n- Then git push to origin\n"
	moves := []move{{Write: files{"a": ""}}, {}, {Write: files{"b": ""}}}
	t.Run("never", func(t *testing.T) {
		p := newProject(t, goal, moves...)
		run := p.ends(p.start(args{"approval_policy": "never"}), control.LoopFailed, "done", "blocked_pending_approval")
		wantIn(t, run.Detail, "It asks to push")
		if len(p.turns()) != 1 || strings.Contains(p.turns()[0].Prompt, "origin") {
			t.Errorf("the agent heard %+v", p.turns())
		}
	})
	t.Run("denied", func(t *testing.T) {
		p := newProject(t, goal, moves...)
		id := p.start(args{})
		p.Answer(control.Deny)
		p.ends(id, control.LoopStopped, "done", "blocked_pending_approval")
		if len(p.turns()) != 1 {
			t.Errorf("the agent heard %+v", p.turns())
		}
	})
	t.Run("allowed", func(t *testing.T) {
		p := newProject(t, goal, moves...)
		id := p.start(args{})
		asked := p.Asked()
		wantIn(t, asked.Reasons[0]+asked.Preview.Command+asked.Origin, "It asks to push",
			"== Your item ==\nThen git push", id)
		wantIn(t, p.OK("get_loop_status", args{"run_id": id}).Head, `"state":"paused_for_approval"`,
			`"status":"blocked_pending_approval"`)
		p.Answer(control.AllowOnce)
		p.ends(id, control.LoopCompleted, "done", "not_done", "done") // it asks only once
	})
}

func TestACheckThatWasCutShortIsNoFailure(t *testing.T) {
	p := newProject(t, "- Add a feature")
	crashOnce := fmt.Sprintf(`test -e %q || { touch %[1]q; kill -9 $PPID; }`, filepath.Join(p.Outside, "crashed"))
	p.ends(p.start(args{"verification_commands": []string{crashOnce}, "max_iterations": 1}),
		control.LoopLimitReached, "not_done")
}

func TestASecretInTheGoalDoesNotOutlastTheRun(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1", 18)
	p := newProject(t, "- Log in with "+secret+"\n- Then git push to origin, with the token "+secret,
		move{Write: files{"a": ""}})
	run := p.ends(p.start(args{"approval_policy": "never"}), control.LoopFailed, "done", "blocked_pending_approval")
	wantIn(t, p.turns()[0].Prompt, secret)
	if strings.Contains(fmt.Sprint(run), secret) {
		t.Errorf("the secret is kept in %+v", run)
	}
}

func TestARunIsOneTaskAndOneUndo(t *testing.T) {
	p := newProject(t, "- One\n- Two", move{Write: files{"a.txt": "1"}}, move{Write: files{"a.txt": "2"}})
	p.Write("a.txt", "0")
	reply, _ := p.allowed("start_project_loop", args{})
	p.ends(reply.Field("run_id"), control.LoopCompleted, "done", "done")
	tasks, err := p.Operator.Tasks(t.Context(), 1)
	if err != nil || tasks[0].Title != "Work through PROJECT_GOAL.md" || tasks[0].Size() != "1 file" {
		t.Errorf("the latest task is %+v: %v", tasks, err)
	}
	p.allowed("undo_operation", args{"operation_id": reply.Field("operation_id")})
	if got := p.Read("a.txt"); got != "0" {
		t.Errorf("after the undo the file holds %q", got)
	}
}
