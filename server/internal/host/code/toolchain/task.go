package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/text/textfile"
)

// Task is what one job does: all the steps of one call, in a process of its
// own, so that it goes on past the call and through a restart of Deskhand.
type Task struct {
	Steps []Step `json:"steps"`
	// Base is the folder that paths are shown relative to, if any is.
	Base string `json:"base,omitempty"`
	// Notes are passed through to the Report.
	Notes Notes `json:"notes"`
	// Watch is a folder at whose every change the steps run again.
	Watch string `json:"watch,omitempty"`
}

// Notes are what the plan knew, for a reply that may be given much later.
type Notes struct {
	// NeedsTests fails a run in which no test passed.
	NeedsTests bool   `json:"needs_tests,omitempty"`
	Scope      string `json:"scope,omitempty"`
}

// Report is what a Task came to.
type Report struct {
	Notes
	Base     string    `json:"base,omitempty"`
	Outcomes []Outcome `json:"outcomes"`
	Finished bool      `json:"finished"`
}

// reportMark starts a line of a job's output that holds the report so far.
const reportMark = "\n[deskhand report] "

// Perform runs a task and gives its exit code.
func (t Task) Perform(launch Launcher, out io.Writer) int {
	if t.Watch != "" {
		return t.watch(launch, out)
	}
	report := t.round(launch, out, func(sofar Report) {
		encoded, _ := json.Marshal(sofar) // it is all strings and numbers
		fmt.Fprintf(out, "%s%s\n", reportMark, encoded)
	})
	if report.Verdict() != Passed {
		return 1
	}
	return 0
}

func (t Task) round(launch Launcher, log io.Writer, tell func(Report)) Report {
	report := Report{Notes: t.Notes, Base: t.Base}
	room := 4 * mostFindings
	for i, step := range t.Steps {
		fmt.Fprintf(log, "$ %s\n", step.Text(t.Base))
		outcome := step.Run(launch, log)
		outcome.Findings = outcome.Findings[:min(len(outcome.Findings), room)]
		room -= len(outcome.Findings)
		report.Outcomes = append(report.Outcomes, outcome)
		report.Finished = i == len(t.Steps)-1
		tell(report)
	}
	return report
}

// Split parts a job's output into the last report and the log.
func Split(output string) (report Report, log string) {
	var rest strings.Builder
	for {
		before, after, found := strings.Cut(output, reportMark)
		rest.WriteString(before)
		if !found {
			return report, rest.String()
		}
		var line string
		var later Report
		line, output, _ = strings.Cut(after, "\n")
		if json.Unmarshal([]byte(line), &later) == nil {
			report = later
		}
	}
}

// watch runs a round, and another whenever code or settings have changed and come to rest.
func (t Task) watch(launch Launcher, out io.Writer) int {
	index := codebase.NewIndex()
	var tested, seen map[string]codebase.Version
	for round := 1; ; {
		began := time.Now()
		tree, err := index.Scan(context.Background(), t.Watch, codebase.Everything{})
		if err != nil {
			fmt.Fprintln(out, "The watch has ended:", err)
			return 1
		}
		pause := max(300*time.Millisecond, min(20*time.Since(began), 5*time.Second))
		now := map[string]codebase.Version{}
		for _, file := range tree.Files { // not other files, which a run itself may write
			if file.Language != nil || familyOfManifest(file.Name()) != "" {
				now[file.Rel] = file.Version()
			}
		}
		if tested == nil || !maps.Equal(now, tested) && maps.Equal(now, seen) {
			report := t.round(launch, io.Discard, func(Report) {})
			fmt.Fprintf(out, "%sround %d %s: %s\n", report.Text(4000), round, report.Verdict(), report.Totals())
			tested, round = now, round+1
		}
		seen = now
		time.Sleep(pause)
	}
}

// Text is the step as the user sees it.
func (s Step) Text(base string) string {
	words := []string{shown(base, s.Program)}
	if s.Program == "" {
		return fmt.Sprintf("(%s is missing)", s.Tool)
	}
	for _, arg := range s.Args {
		if strings.ContainsAny(arg, " \n\t'\"|$") {
			arg = fmt.Sprintf("%q", arg)
		}
		words = append(words, arg)
	}
	if s.Dir != base {
		words = slices.Insert(words, 0, "cd", shown(base, s.Dir), "&&")
	}
	return strings.Join(words, " ")
}

func shown(base, path string) string {
	if rel, err := filepath.Rel(base, path); err == nil && base != "" && fspath.Within(base, path) {
		path = filepath.ToSlash(rel)
	}
	return textfile.Quoted(path)
}

// Totals adds up all steps.
func (r Report) Totals() (totals Counts) {
	for _, outcome := range r.Outcomes {
		totals.Add(outcome.Counts)
	}
	return totals
}

// Verdict is the gravest status of a step. A run that was cut short is Broken.
func (r Report) Verdict() Status {
	for _, status := range []Status{Broken, Failed, Missing, NoTests} {
		if slices.ContainsFunc(r.Outcomes, func(o Outcome) bool { return o.Status == status }) {
			return status
		}
	}
	switch {
	case !r.Finished:
		return Broken
	case r.NeedsTests && r.Totals().Passed == 0:
		return NoTests
	}
	return Passed
}

// Text has a line for each step, with its findings as far as a budget of bytes goes.
func (r Report) Text(budget int) string {
	var text strings.Builder
	indent := strings.NewReplacer("\n", "\n    ")
	failing := 0
	for _, o := range r.Outcomes {
		failing += min(len(o.Findings), 1)
	}
	for _, o := range r.Outcomes {
		text.WriteString(string(o.Tool))
		if o.Dir != r.Base {
			text.WriteString(" in " + shown(r.Base, o.Dir))
		}
		if counts := o.String(); counts == "" || o.Status != Passed && o.Status != Failed {
			text.WriteString(strings.TrimSuffix(": "+string(o.Status)+", "+counts, ", ") + "\n")
		} else {
			text.WriteString(": " + counts + "\n")
		}
		listed := 0
		for start := text.Len(); listed < len(o.Findings) && text.Len()-start < budget/failing; listed++ {
			text.WriteString("  " + indent.Replace(o.Findings[listed].text(r.Base)) + "\n")
		}
		if more := o.Failed + o.Problems - listed; more > 0 {
			fmt.Fprintf(&text, "  and %d more, in the log\n", more)
		}
		if o.Detail != "" && listed == 0 {
			text.WriteString("    " + indent.Replace(o.Detail) + "\n")
		}
	}
	return text.String()
}

func (f Finding) text(base string) string {
	var parts []string
	if f.Path != "" {
		place := shown(base, f.Path)
		for _, number := range []int{f.Line, f.Column} {
			if number > 0 {
				place += fmt.Sprintf(":%d", number)
			}
		}
		parts = append(parts, place)
	}
	if f.Name != "" {
		parts = append(parts, f.Name)
	}
	return strings.Join(append(parts, f.Message), ": ")
}
