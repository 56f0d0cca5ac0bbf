package toolchain

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/code/outline"
)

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
		if tool == Pytest || p.usesPython(tool, dir) || p.guessesPython(tool, dir) {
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
		isWorkspace := func(dir string) bool { return strings.Contains(p.text(dir, "Cargo.toml"), "[workspace]") }
		return cmp.Or(p.above(from, isWorkspace), nearest("Cargo.toml"))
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

// dependencyLists are the files in which a Python project may name a checker.
var dependencyLists = []string{
	"pyproject.toml", "setup.cfg", "requirements.txt", "requirements-dev.txt", "dev-requirements.txt",
}

// usesPython reports whether a project configures a checker, depends on it, or has it in its virtual environment.
func (p *Project) usesPython(tool Tool, from string) bool {
	name := string(tool)
	venv := venvPrograms(p.Tree, from)
	if _, installed := p.Env.Find(filepath.Join(venv, name), ""); installed && venv != "" {
		return true
	}
	usedIn := func(dir string) bool {
		mentionsIt := func(manifest string) bool { return mentions[tool].MatchString(p.text(dir, manifest)) }
		hasConfig := p.has(dir, name+".toml", "."+name+".toml", name+".ini", "."+name+".ini")
		return hasConfig || slices.ContainsFunc(dependencyLists, mentionsIt)
	}
	return p.above(from, usedIn) != ""
}

// guessesPython reports whether a project that uses no checker gets this one, because it is installed.
func (p *Project) guessesPython(tool Tool, dir string) bool {
	if !p.Guess || p.usesPython(Ruff, dir) || p.usesPython(Mypy, dir) {
		return false
	}
	return p.find(string(tool), venvPrograms(p.Tree, dir)) != ""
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
		switch {
		case p.has(dir, configs...), tool == Jest && m.Jest != nil:
			return true
		case tool == ESLint:
			return m.ESLintConfig != nil || p.has(dir, ".eslintrc", ".eslintrc.yml", ".eslintrc.yaml")
		}
		return outline.FirstOccurrence(m.Scripts["test"], name) >= 0
	})
	if configured != "" || tool == ESLint { // ESLint cannot run without a config
		return configured
	}
	return p.above(from, func(dir string) bool {
		m := read(dir)
		return m.Dependencies[name] != "" || m.DevDependencies[name] != ""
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
