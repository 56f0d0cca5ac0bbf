package loop

import (
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/job"
)

const checkTimeoutSec = 600

// Review is how far a project is from its goal.
type Review struct {
	Complete      bool                `json:"complete"`
	Verified      bool                `json:"verified"`
	RemainingGaps []string            `json:"remaining_gaps"`
	Checklist     []control.LoopItem  `json:"checklist"`
	Checks        []control.LoopCheck `json:"verification,omitempty"`
}

// Review runs an order's verification commands, and no agent. It also gives
// the output of those that failed.
func (s *Service) Review(ctx context.Context, order Order) (Review, string, error) {
	round := newOperations(len(order.Commands))
	defer s.Runner.Jobs.CancelOperations(context.WithoutCancel(ctx), round...)
	perform := func(i int, request func(int) tool.Request) (tool.Outcome, job.Record, error) {
		order.Subcall.OperationID = round[i]
		return s.runJob(ctx, order.Subcall, request(checkTimeoutSec))
	}
	checks, failures, err := verify(order.Dir, order.Commands, perform)
	if err != nil {
		return Review{}, "", err
	}
	earlier, err := s.table.Where(ctx, "record ->> 'client' = ? AND record ->> 'goal_file' = ?",
		order.Subcall.Client, order.GoalFile)
	last := new(record)
	if len(earlier) > 0 {
		last = earlier[len(earlier)-1]
	}
	review := Review{
		Verified:      len(checks) > 0 && allPassed(checks),
		Checks:        checks,
		RemainingGaps: append([]string{}, failedChecks(checks)...),
	}
	for _, item := range order.Goal.Items {
		listed := item.listed()
		at := slices.IndexFunc(last.Checklist, func(known control.LoopItem) bool { return known.Text == listed.Text })
		switch {
		case at >= 0 && last.Checklist[at].Done && !item.Ticked:
			listed.Done, listed.Evidence = true, "in "+last.ID+", "+last.Checklist[at].Evidence
		case at >= 0 && last.GoalEdited && item.Ticked: // the tick may be the agent's
			listed = last.Checklist[at]
		case !item.Box && review.Verified:
			listed.Done, listed.Evidence = true, "the verification commands pass"
		}
		review.Checklist = append(review.Checklist, listed)
		if !listed.Done {
			review.RemainingGaps = append(review.RemainingGaps, listed.Text)
		}
	}
	review.Complete = len(review.RemainingGaps) == 0
	return review, failures, err
}
