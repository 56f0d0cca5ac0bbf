package job

import (
	"fmt"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/host"

	"deskhand/server/control"
	"deskhand/server/internal/state/opstate"
)

// AfterCrash says whether the command that an operation meant to run at or after a
// time did run, with a line of evidence.
func (s *Service) AfterCrash(operationID string, since time.Time) (opstate.State, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range slices.Backward(s.entries) {
		if e.OperationID == operationID && !e.CreatedAt.Before(stamp(since)) {
			return stateAfterCrash(e.Record)
		}
	}
	return opstate.NotDone, "The command was never handed to a worker."
}

func stateAfterCrash(r Record) (opstate.State, string) {
	switch {
	case r.NeverStarted && r.Status == control.JobInterrupted && bootedSince(r.CreatedAt):
		return opstate.Uncertain,
			"The computer has restarted since, so a record of the command's start may have been lost."
	case r.NeverStarted && !r.Submitted:
		return opstate.NotDone, "The command's process was never made."
	case r.ExitCode != nil:
		return opstate.Done, fmt.Sprintf("The command ran to its end and exited with code %d; %s has its output.",
			*r.ExitCode, r.ID)
	case r.Submitted, r.Status.Active():
		return opstate.Done, fmt.Sprintf("The command is the job %s, which is %s.", r.ID, r.Status)
	}
	return opstate.Uncertain, fmt.Sprintf("The command started as process %d and was cut short (%s) after printing "+
		"%d bytes, which %s has. It may have done part of its work.",
		r.PID, r.Status, r.OutputBytes, r.ID)
}

// CancelAfterCrash says whether a cancel that was cut short ended its job.
func (s *Service) CancelAfterCrash(step opstate.Interrupted) (opstate.State, string) {
	id := step.Evidence
	record, err := s.Get(id)
	switch {
	case err != nil:
		return opstate.Done, "The job ended long ago."
	case record.Status.Active():
		return opstate.NotDone, fmt.Sprintf("%s is still %s.", id, record.Status)
	}
	return opstate.Done, fmt.Sprintf("%s has ended: %s.", id, record.Status)
}

func bootedSince(t time.Time) bool {
	boot, err := host.BootTime()
	return err != nil || time.Unix(int64(boot), 0).After(t)
}
