package toolchain

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/outline"
	"deskhand/server/internal/host/process/proc"
)

// Project finds the tools of the projects in a tree.
type Project struct {
	*codebase.Tree
	// Env is the user's environment.
	Env proc.Env
	// Guess lets a Python project that names no checker use those that are installed.
	Guess bool

	texts map[*codebase.File]string
	homes map[home]string
}

// home is a tool with a folder.
type home struct {
	tool Tool
	dir  string
}

// Selection is the files to test or to check.
type Selection struct {
	Files []*codebase.File
	// Names narrows a test file to tests of these names.
	Names map[*codebase.File][]string
}

// IsOwn reports whether a file is source code that the project's tools would look at.
func IsOwn(file *codebase.File) bool {
	return file.Language != nil && !file.Below("testdata", "vendor", "__fixtures__")
}

// HoldsTests is true of all Rust, whose tests lie among the code.
func HoldsTests(file *codebase.File) bool {
	return IsOwn(file) && (file.IsTest() || file.In(outline.Rust))
}

// Tests gives the steps that run some test files.
func (p *Project) Tests(tests Selection) []Step {
	// A runner's filter by name holds for all its files, so those without names run apart.
	named := codebase.Select(tests.Files, func(f *codebase.File) bool { return len(tests.Names[f]) > 0 })
	entire := codebase.Select(tests.Files, func(f *codebase.File) bool { return len(tests.Names[f]) == 0 })
	return slices.Concat(p.tests(Selection{Files: entire}), p.tests(Selection{named, tests.Names}))
}

func (p *Project) tests(tests Selection) []Step {
	return p.steps(tests, HoldsTests, func(file *codebase.File) []Tool {
		switch file.Language.Family {
		case outline.Go:
			if p.homeOf(GoTest, file) != "" {
				return []Tool{GoTest}
			}
		case outline.Python:
			return []Tool{Pytest}
		case outline.Rust:
			if p.homeOf(CargoTest, file) != "" || !file.IsTest() {
				return []Tool{CargoTest}
			}
		case outline.TypeScript:
			vitest := p.homeOf(Vitest, file)
			jest := p.homeOf(Jest, file)
			if len(jest) > len(vitest) {
				return []Tool{Jest}
			} else if vitest != "" {
				return []Tool{Vitest}
			}
		default:
		}
		return []Tool{OtherTests}
	})
}

// Checks gives the steps that lint some files, and that check the types of others.
func (p *Project) Checks(linted, typed []*codebase.File) []Step {
	linters := map[outline.Family][]Tool{outline.Python: {Ruff}, outline.TypeScript: {ESLint}}
	checkers := map[outline.Family][]Tool{
		outline.Go:         {GoVet},
		outline.Python:     {Mypy},
		outline.TypeScript: {TSC},
		outline.Rust:       {CargoCheck},
	}
	return slices.Concat(
		p.steps(Selection{Files: typed}, IsOwn, func(file *codebase.File) []Tool {
			return checkers[file.Language.Family]
		}),
		p.steps(Selection{Files: linted}, IsOwn, func(file *codebase.File) []Tool {
			return linters[file.Language.Family]
		}),
	)
}

// steps groups the files that count by their tools and those tools' homes.
func (p *Project) steps(
	chosen Selection,
	counts func(*codebase.File) bool,
	toolsOf func(*codebase.File) []Tool,
) (steps []Step) {
	if len(chosen.Files) == 0 {
		return nil
	}
	group := func(files []*codebase.File) map[home][]*codebase.File {
		groups := map[home][]*codebase.File{}
		for _, file := range codebase.Select(files, counts) {
			for _, tool := range toolsOf(file) {
				if dir := p.homeOf(tool, file); dir != "" {
					groups[home{tool, dir}] = append(groups[home{tool, dir}], file)
				}
			}
		}
		return groups
	}
	groups := group(chosen.Files)
	all := group(p.Files)
	for _, at := range slices.SortedFunc(maps.Keys(groups), func(a, b home) int {
		return cmp.Or(cmp.Compare(a.dir, b.dir), cmp.Compare(a.tool, b.tool))
	}) {
		u := unit{Project: p, home: at, Selection: Selection{groups[at], chosen.Names}}
		// Left to itself, the tool would also go through the projects inside this one.
		nests := slices.ContainsFunc(slices.Collect(maps.Keys(all)), func(other home) bool {
			inside := other.dir != at.dir && (at.dir == "." || strings.HasPrefix(other.dir, at.dir+"/"))
			return inside && at.tool.RunsTests() && at.tool != GoTest && all[other][0].In(groups[at][0].Language.Family)
		})
		// A command line has room for only so many.
		u.whole = len(groups[at]) == len(all[at]) && len(chosen.Names) == 0 && !nests ||
			len(strings.Join(u.paths(), " ")) > 7000
		steps = append(steps, u.steps()...)
	}
	return steps
}

// homeOf gives the folder in which a tool is run for a file, or "" if the project does not use it.
func (p *Project) homeOf(tool Tool, file *codebase.File) string {
	if p.homes == nil {
		p.homes, p.texts = map[home]string{}, map[*codebase.File]string{}
	}
	key := home{tool, file.Dir()}
	dir, known := p.homes[key]
	if !known {
		dir = p.findHome(tool, file.Dir())
		p.homes[key] = dir
	}
	return dir
}

func (p *Project) findHome(tool Tool, from string) string {
	nearest := func(names ...string) string {
		if file := p.Nearest(from, names...); file != nil {
			return file.Dir()
		}
		return ""
	}
	switch tool {
	case GoTest, GoVet:
		return nearest("go.mod")
	case Pytest, Ruff, Mypy:
		dir := cmp.Or(nearest(pythonManifests...), ".")
		if tool == Pytest || p.usesPython(tool, dir) ||
			p.Guess && !p.usesPython(Ruff, dir) && !p.usesPython(Mypy, dir) &&
				p.find(string(tool), venvPrograms(p.Tree, dir)) != "" {
			return dir
		}
		return ""
	case Vitest, Jest, ESLint:
		return p.scriptHome(tool, from)
	case TSC:
		return nearest("tsconfig.json")
	case OtherTests:
		return "."
	default:
		return cmp.Or(p.above(from, func(dir string) bool {
			return strings.Contains(p.text(dir, "Cargo.toml"), "[workspace]")
		}), nearest("Cargo.toml"))
	}
}

func (p *Project) above(from string, match func(dir string) bool) string {
	for dir := range codebase.Upward(from) {
		if match(dir) {
			return dir
		}
	}
	return ""
}

func (p *Project) text(dir, name string) string {
	file := p.File(path.Join(dir, name))
	if _, known := p.texts[file]; !known {
		p.texts[file] = file.Text()
	}
	return p.texts[file]
}

func (p *Project) has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return p.File(path.Join(dir, name)) != nil })
}

var pythonManifests = []string{"pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", "requirements.txt"}

// usesPython reports whether a project configures a checker, depends on it, or has it in its virtual environment.
func (p *Project) usesPython(tool Tool, from string) bool {
	name := string(tool)
	_, installed := p.Env.Find(filepath.Join(venvPrograms(p.Tree, from), name), "")
	if installed && venvPrograms(p.Tree, from) != "" {
		return true
	}
	return p.above(from, func(dir string) bool {
		return p.has(dir, name+".toml", "."+name+".toml", name+".ini", "."+name+".ini") ||
			slices.ContainsFunc([]string{
				"pyproject.toml", "setup.cfg", "requirements.txt", "requirements-dev.txt", "dev-requirements.txt",
			}, func(manifest string) bool {
				return mentions[tool].MatchString(p.text(dir, manifest))
			})
	}) != ""
}

// scriptHome is the nearest package that configures a tool or runs it in a script, or else that depends on it.
func (p *Project) scriptHome(tool Tool, from string) string {
	name := string(tool)
	var configs []string
	for _, extension := range []string{"js", "mjs", "cjs", "ts", "mts", "cts", "json"} {
		configs = append(configs, name+".config."+extension, name+".workspace."+extension, "."+name+"rc."+extension)
	}
	type manifest struct {
		Scripts, Dependencies, DevDependencies map[string]string
		Jest, ESLintConfig                     *struct{}
	}
	read := func(dir string) manifest {
		return codebase.DecodeJSON[manifest](p.File(path.Join(dir, "package.json")))
	}
	configured := p.above(from, func(dir string) bool {
		m := read(dir)
		return p.has(dir, configs...) || tool == Jest && m.Jest != nil ||
			tool == ESLint && (m.ESLintConfig != nil || p.has(dir, ".eslintrc", ".eslintrc.yml", ".eslintrc.yaml")) ||
			tool != ESLint && outline.FirstOccurrence(m.Scripts["test"], name) >= 0
	})
	if configured != "" || tool == ESLint { // it cannot run without a config
		return configured
	}
	return p.above(from, func(dir string) bool {
		return read(dir).Dependencies[name]+read(dir).DevDependencies[name] != ""
	})
}

// find looks for a program in some folders, and then on PATH.
func (p *Project) find(name string, folders ...string) string {
	for _, folder := range folders {
		if found, ok := p.Env.Find(filepath.Join(folder, name), ""); ok && folder != "" {
			return found
		}
	}
	found, _ := p.Env.Find(name, "")
	return found
}

func (p *Project) pathWith(folders ...string) string {
	return "PATH=" + strings.Join(append(folders, p.Env.Get("PATH")), string(os.PathListSeparator))
}
