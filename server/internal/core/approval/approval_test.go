package approval

import (
	"testing"
	"testing/synctest"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
)

var question = Question{CallKey: "call", Fingerprint: "plan", View: control.Approval{Client: "agent"}}

func samePlan() string { return question.Fingerprint }

// leavePending asks, and stops waiting at once.
func leavePending(t *testing.T, desk *Desk) string {
	t.Helper()
	over := make(chan struct{})
	close(over)
	waited, err := desk.Wait(t.Context(), over, question)
	if err != nil || !waited.Pending {
		t.Fatalf("%+v, %v", waited, err)
	}
	return waited.ApprovalID
}

func TestNoAnswerIsADenial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		desk := NewDesk(func() {})
		start := time.Now()
		waited, err := desk.Wait(t.Context(), nil, question)
		if err != nil || waited.Denial == nil || waited.Denial.By != policy.ByTimeout ||
			time.Since(start) != Lifetime || len(desk.Open()) > 0 {
			t.Fatalf("after %v: %+v, %v", time.Since(start), waited, err)
		}
		if _, err := desk.Resume("agent", waited.ApprovalID); fault.CodeOf(err) != fault.Denied {
			t.Errorf("approval_wait gives %v", err)
		}
		if leavePending(t, desk) == waited.ApprovalID {
			t.Error("the same call did not ask afresh")
		}
	})
}

func TestAllowLastsTenMinutesFromTheAnswer(t *testing.T) {
	for wait, want := range map[time.Duration]Standing{
		Lifetime - time.Second: Allowed,
		Lifetime + time.Second: NotAsked,
	} {
		synctest.Test(t, func(t *testing.T) {
			desk := NewDesk(func() {})
			id := leavePending(t, desk)
			time.Sleep(Lifetime - time.Second)
			err := desk.Answer(id, control.Answer{Choice: control.AllowOnce}, func(Question) error { return nil })
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(wait)
			first, _ := desk.Claim("call", samePlan, true)
			if second, _ := desk.Claim("call", samePlan, true); first != want || second != NotAsked {
				t.Errorf("after %v the claims gave %v and %v", wait, first, second)
			}
		})
	}
}
