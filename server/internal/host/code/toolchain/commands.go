package toolchain

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/codebase"
)

// unit is the files that one tool takes in one folder.
type unit struct {
	*Project
	home
	Selection
	// whole leaves it to the tool to find its files.
	whole bool
}

// paths are relative to the folder, and cannot be taken for options.
func (u unit) paths() (paths []string) {
	for _, file := range u.Files {
		rel := file.Rel
		if u.tool == GoTest || u.tool == GoVet {
			rel = file.Dir()
		}
		if u.dir != "." {
			rel = strings.TrimPrefix(strings.TrimPrefix(rel, u.dir), "/")
		}
		if names := u.Names[file]; u.tool == Pytest && len(names) > 0 {
			for _, name := range names {
				paths = append(paths, "./"+rel+"::"+name)
			}
		} else {
			paths = append(paths, strings.TrimSuffix("./"+rel, "/."))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (u unit) pathsOr(whole ...string) []string {
	if u.whole {
		return whole
	}
	return u.paths()
}

func (u unit) names() (names []string) {
	for _, file := range u.Files {
		names = append(names, u.Names[file]...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pattern matches any of the names, with a way to write each.
func (u unit) pattern(spell func(quoted string) string) string {
	var patterns []string
	for _, name := range u.names() {
		patterns = append(patterns, spell(regexp.QuoteMeta(name)))
	}
	return strings.Join(patterns, "|")
}

func (u unit) steps() []Step {
	step := Step{Tool: u.tool, Dir: u.Abs(u.dir)}
	switch u.tool {
	case GoTest, GoVet:
		return []Step{u.golang(step)}
	case Pytest, Ruff, Mypy:
		return []Step{u.python(step)}
	case Vitest, Jest, ESLint, TSC:
		return u.script(step)
	case OtherTests:
		step.Missing = fmt.Sprintf(
			"No runner that Deskhand knows is set up for %s, among others. Run such tests with run_shell.",
			u.Files[0].Rel)
		return []Step{step}
	default:
		return []Step{u.cargo(step)}
	}
}

func (u unit) golang(step Step) Step {
	step.Program = u.find("go")
	step.Missing = "go is not on PATH. Install Go."
	step.Module = codebase.GoModule(u.File(path.Join(u.dir, "go.mod")))
	step.Args = []string{strings.TrimPrefix(string(u.tool), "go "), "-json"}
	pattern := u.pattern(func(name string) string { return "^" + strings.ReplaceAll(name, "/", "$/^") + "$" })
	if pattern != "" {
		step.Args = append(step.Args, "-run="+pattern)
	}
	// Named, a package that is not built on this system would be an error.
	built := slices.DeleteFunc(u.pathsOr(), func(dir string) bool {
		_, err := build.ImportDir(filepath.Join(step.Dir, dir), 0)
		_, excluded := errors.AsType[*build.NoGoError](err)
		return excluded
	})
	if len(built) == 0 {
		built = u.pathsOr("./...")
	}
	step.Args = append(step.Args, built...)
	return step
}

// mentions finds a tool's section in a manifest, or the tool among its dependencies.
var mentions = map[Tool]*regexp.Regexp{
	Ruff: regexp.MustCompile(`(?m)^\[tool\.ruff\b|(^|["'])ruff\s*([<>=~!\["']|$)`),
	Mypy: regexp.MustCompile(`(?m)^\[(tool\.)?mypy\]|(^|["'])mypy\s*([<>=~!\["']|$)`),
}

var mypyFiles = regexp.MustCompile(`(?m)^\[(tool\.)?mypy\]\s*\n([^\[\n].*\n|\n)*?(files|packages|modules)\s*=`)

func (u unit) python(step Step) Step {
	venv := venvPrograms(u.Tree, u.dir)
	step.Program = u.find(string(u.tool), venv)
	step.Missing = fmt.Sprintf(
		"%s is neither in a virtual environment of the project nor on PATH. Install it, as with pip install %[1]s.",
		u.tool)
	// A cached module is told from an edited one by its size and its second.
	step.Env = []string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONIOENCODING=utf-8"}
	if venv != "" {
		step.Env = append(step.Env, "VIRTUAL_ENV="+filepath.Dir(venv), u.pathWith(venv))
	}
	switch u.tool {
	case Pytest: // with the folder on the path, as python -m pytest has it
		step.Env = append(step.Env,
			"PYTHONPATH="+strings.Join(append(filepath.SplitList(u.Env.Get("PYTHONPATH")), step.Dir),
				string(os.PathListSeparator)))
		step.Args = append([]string{
			"-q", "--tb=short", "--color=no", "--continue-on-collection-errors", "-o", "junit_family=xunit1",
			"--junitxml=" + reportFile,
		}, u.pathsOr()...)
	case Ruff:
		step.Args = append([]string{
			"check", "--no-fix", "--no-fix-only", "--force-exclude", "--output-format=json",
			"--output-file=" + reportFile,
		}, u.pathsOr(".")...)
	default: // always whole, since mypy applies no exclusions to files that are named
		step.Args = []string{
			"--show-column-numbers", "--show-error-codes", "--hide-error-end", "--no-pretty", "--no-color-output",
		}
		if venv != "" && filepath.Dir(step.Program) != venv {
			step.Args = append(step.Args, "--python-executable", pythonIn(venv))
		}
		if !slices.ContainsFunc([]string{
			"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg",
		}, func(name string) bool { return mypyFiles.MatchString(u.text(u.dir, name)) }) {
			step.Args = append(step.Args, ".")
		}
	}
	return step
}

func (u unit) script(step Step) []Step {
	var installed []string
	for dir := range codebase.Upward(u.dir) {
		installed = append(installed, filepath.Join(u.Abs(dir), "node_modules", ".bin"))
	}
	step.Program = u.find(string(u.tool), installed...)
	step.Env = []string{u.pathWith(installed...)}
	step.Missing = fmt.Sprintf("%s is neither in node_modules nor on PATH. Install the project's dependencies.", u.tool)
	switch u.tool {
	case Vitest:
		step.Args = []string{"run", "--reporter=default", "--reporter=json", "--outputFile.json=" + reportFile}
	case Jest:
		step.Args = []string{"--ci", "--watchAll=false", "--json", "--outputFile=" + reportFile}
		if strings.Contains(u.text(u.dir, "package.json"), "--experimental-vm-modules") {
			step.Env = append(step.Env, "NODE_OPTIONS=--experimental-vm-modules "+u.Env.Get("NODE_OPTIONS"))
		}
		if !u.whole {
			step.Args = append(step.Args, "--runTestsByPath")
		}
	case ESLint:
		step.Args = append([]string{"--format=json", "--output-file=" + reportFile}, u.pathsOr(".")...)
		return []Step{step}
	default:
		return u.typeScriptProjects(step)
	}
	if pattern := u.pattern(func(name string) string { return "(^| )" + name + "$" }); pattern != "" {
		step.Args = append(step.Args, "--testNamePattern="+pattern)
	}
	step.Args = append(step.Args, u.pathsOr()...)
	return []Step{step}
}

// typeScriptProjects checks a config that only refers to others by those, or tsc would pass without looking at a file.
func (u unit) typeScriptProjects(step Step) (steps []Step) {
	config := codebase.DecodeJSON[struct {
		Files      *[]json.RawMessage
		Include    []json.RawMessage
		References []struct{ Path string }
	}](u.File(path.Join(u.dir, "tsconfig.json")))
	projects := []string{"tsconfig.json"}
	if config.Files != nil && len(*config.Files)+len(config.Include) == 0 && len(config.References) > 0 {
		projects = nil
		for _, reference := range config.References {
			// One in a folder of its own is the home of its own files.
			if path.Ext(reference.Path) == ".json" && path.Base(reference.Path) != "tsconfig.json" {
				projects = append(projects, "./"+path.Clean(reference.Path))
			}
		}
	}
	for _, project := range projects {
		step.Args = []string{
			"--noEmit", "--pretty", "false", "--incremental", "--tsBuildInfoFile", reportFile, "--project", project,
		}
		steps = append(steps, step)
	}
	return steps
}

func (u unit) cargo(step Step) Step {
	step.Program = u.find("cargo")
	step.Missing = "cargo is not on PATH. Install Rust."
	step.Env = []string{"CARGO_TERM_COLOR=never", "RUST_BACKTRACE=0"}
	if u.tool == CargoTest {
		step.Args = []string{"test", "--workspace", "--no-fail-fast", "--message-format=json"}
		names := u.names()
		if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
			return strings.HasPrefix(name, "-")
		}) {
			step.Args = append(append(step.Args, "--"), names...)
		}
		return step
	}
	if u.has(u.dir, "clippy.toml", ".clippy.toml") || strings.Contains(u.text(u.dir, "Cargo.toml"), "lints.clippy") {
		step.Tool = Clippy
	}
	step.Args = []string{
		strings.TrimPrefix(string(step.Tool), "cargo "), "--workspace", "--all-targets", "--message-format=json",
	}
	return step
}
