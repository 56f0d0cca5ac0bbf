// Package toolchain finds a project's own test runners and checkers, runs
// them, and reads what they report.
package toolchain

import "deskhand/server/internal/host/process/proc"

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
