package loop

import (
	"fmt"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// Span words a time limit.
func Span(seconds int) string {
	if seconds%60 == 0 {
		return tool.Counted(seconds/60, "minute", "minutes")
	}
	return tool.Counted(seconds, "second", "seconds")
}

// Report words a run as far as it has come, in Markdown.
func Report(run control.Loop) string {
	var text strings.Builder
	// Nothing in a name or a message can begin a line of its own.
	line := func(format string, args ...any) {
		text.WriteString(control.Visible(fmt.Sprintf(format, args...)) + "\n")
	}
	section := func(title string) { text.WriteString("\n## " + title + "\n\n") }
	line("# %s: %s", run.ID, run.State)
	line("")
	line("- Why: %s", run.Detail)
	line("- Goal: %s", run.GoalFile)
	line("- Iterations: %d of at most %d, in the sandbox %s", run.Iteration, run.MaxIterations, run.Sandbox)
	if !run.EndedAt.IsZero() {
		line("- Time: %s", run.EndedAt.Sub(run.StartedAt).Round(time.Second))
	}
	section("Checklist")
	for _, item := range run.Checklist {
		if item.Done {
			line("- [x] %s (%s)", item.Text, item.Evidence)
		} else {
			line("- [ ] %s", item.Text)
		}
	}
	section("Verification")
	if len(run.VerificationCommands) == 0 {
		line("N%s.", NothingVerified[1:])
	} else if len(run.Checks) == 0 {
		line("No round of it has finished.")
	}
	for _, check := range run.Checks {
		verdict := "FAILED"
		if check.Passed {
			verdict = "passed"
		}
		line("- %s `%s` (%s)", verdict, check.Command, check.Detail)
	}
	for _, iteration := range run.Iterations {
		section(fmt.Sprintf("Iteration %d: %s", iteration.Number, iteration.Status))
		line("- Item: %s", iteration.Item)
		if len(iteration.ChangedFiles) > 0 {
			line("- Changed: %s", strings.Join(iteration.ChangedFiles, ", "))
			line("- To take it back, undo %s", iteration.OperationID)
		}
		for _, finding := range iteration.Findings {
			line("- Found: %s", finding)
		}
		if iteration.Message != "" {
			line("- The agent says: %s", strings.Join(strings.Fields(iteration.Message), " "))
		}
	}
	return text.String()
}
