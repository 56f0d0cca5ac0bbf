// Package toolchain finds a project's own test runners and checkers, runs
// them, and reads what they report.
package toolchain

import (
	"fmt"
	"strings"

	"deskhand/server/internal/host/process/proc"
)

// Tool is a test runner or a checker.
type Tool string

// The tools.
const (
	GoTest     Tool = "go test"
	GoVet      Tool = "go vet"
	Pytest     Tool = "pytest"
	Ruff       Tool = "ruff"
	Mypy       Tool = "mypy"
	Vitest     Tool = "vitest"
	Jest       Tool = "jest"
	TSC        Tool = "tsc"
	ESLint     Tool = "eslint"
	CargoTest  Tool = "cargo test"
	CargoCheck Tool = "cargo check"
	Clippy     Tool = "cargo clippy"
	// OtherTests stands for test files that none of the above would run.
	OtherTests Tool = "tests"
)

// RunsTests tells a test runner from a checker.
func (t Tool) RunsTests() bool {
	return t == GoTest || t == Pytest || t == Vitest || t == Jest || t == CargoTest || t == OtherTests
}

// reportFile, in a step's arguments, stands for a temporary file.
const reportFile = "deskhand-report.tmp"

// Step is one run of a tool.
type Step struct {
	Tool Tool   `json:"tool"`
	Dir  string `json:"dir"`
	// Program is absolute. It is empty if the tool is missing, and Missing then says how to get it.
	Program string   `json:"program,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Env is set on top of the user's environment.
	Env     []string `json:"env,omitempty"`
	Missing string   `json:"missing,omitempty"`
	// Module is the path of the Go module in Dir.
	Module string `json:"module,omitempty"`
}

// Launcher turns a program with arguments into a process, by the platform's rules.
type Launcher func(dir string, env proc.Env, program string, args []string) (proc.Command, error)

// Status is how a step ended.
type Status string

// Only Passed is a pass.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// Broken means that the tests could not be built or collected, or that the tool itself failed.
	Broken  Status = "error"
	NoTests Status = "no_tests"
	Missing Status = "missing"
)

// Finding is a failed test, or a checker's complaint.
type Finding struct {
	Path   string `json:"path,omitempty"` // absolute
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Name is the test's, or the rule's.
	Name    string `json:"name,omitempty"`
	Message string `json:"message"`
}

// Counts are of tests, but for Problems and Warnings, which checkers and compilers find.
type Counts struct {
	Passed   int `json:"passed,omitempty"`
	Failed   int `json:"failed,omitempty"`
	Skipped  int `json:"skipped,omitempty"`
	Problems int `json:"problems,omitempty"`
	Warnings int `json:"warnings,omitempty"`
}

// Add adds others.
func (c *Counts) Add(other Counts) {
	*c = Counts{
		c.Passed + other.Passed, c.Failed + other.Failed, c.Skipped + other.Skipped, c.Problems + other.Problems,
		c.Warnings + other.Warnings,
	}
}

func (c Counts) String() string {
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{
		{c.Failed, "failed"},
		{c.Passed, "passed"},
		{c.Skipped, "skipped"},
		{c.Problems, "problem"},
		{c.Warnings, "warning"},
	} {
		if part.n > 1 && !strings.HasSuffix(part.what, "ed") {
			part.what += "s"
		}
		if part.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.n, part.what))
		}
	}
	return strings.Join(parts, ", ")
}

// Outcome is what a step came to.
type Outcome struct {
	Tool   Tool   `json:"tool"`
	Dir    string `json:"dir"`
	Status Status `json:"status"`
	Counts
	// Findings are the first of those counted as Failed and Problems.
	Findings []Finding `json:"findings,omitempty"`
	// Detail explains a status that the findings do not.
	Detail string `json:"detail,omitempty"`
}

const (
	mostFindings   = 50
	longestMessage = 800
)

func (o *Outcome) note(finding Finding) {
	finding.Message = strings.TrimSpace(finding.Message)
	if len(finding.Message) > longestMessage {
		finding.Message = strings.ToValidUTF8(finding.Message[:longestMessage], "") + "…"
	}
	if len(o.Findings) < mostFindings {
		o.Findings = append(o.Findings, finding)
	}
}

func (o *Outcome) fail(test Finding) {
	o.Failed++
	o.note(test)
}

// complain drops a repeat, as of an error in a package and in its test variant.
func (o *Outcome) complain(problem Finding) {
	for _, known := range o.Findings {
		if known.Path == problem.Path && known.Line == problem.Line && known.Column == problem.Column &&
			known.Message == strings.TrimSpace(problem.Message) {
			return
		}
	}
	o.Problems++
	o.note(problem)
}

// judge passes a step only if the tool and its report both say so.
func (o *Outcome) judge(succeeded bool, ending string) {
	switch {
	case o.Problems > 0 && o.Tool.RunsTests():
		o.Status = Broken
	case o.Failed+o.Problems > 0:
		o.Status = Failed
	case o.Status == NoTests: // the tool said so itself
	case !succeeded || o.Detail != "":
		o.Status, o.Detail = Broken, strings.TrimSpace(o.Detail+"\n"+ending)
	case o.Tool.RunsTests() && o.Passed == 0:
		o.Status = NoTests
	default:
		o.Status = Passed
	}
}
