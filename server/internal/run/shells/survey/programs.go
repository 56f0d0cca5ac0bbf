package survey

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/shells/known"
	"deskhand/server/internal/run/shells/script"
)

// isPredictable reports whether the shell finds programs and expands words as the recogniser does.
func (r *recogniser) isPredictable() bool {
	isSet := func(name string) bool { return r.Env.Get(name) != "" }
	if slices.ContainsFunc(known.UnsettlingVariables, isSet) || r.Shell != "" && r.agentCanReplace(r.Shell) {
		return false
	}
	// On Windows an empty entry of PATH means nothing, and elsewhere the working folder.
	isRelative := func(dir string) bool { return !filepath.IsAbs(dir) && (dir != "" || !onWindows) }
	if r.Language != script.Arguments && slices.ContainsFunc(r.searchPath(), isRelative) {
		return false
	}
	// Git's bash on Windows has paths and programs of its own.
	return !r.Language.IsPOSIX() || !onWindows && isSet("HOME")
}

func (r *recogniser) searchPath() []string { return filepath.SplitList(r.Env.Get("PATH")) }

// find locates a program as the shell would.
func (r *recogniser) find(typed string) (string, bool) {
	if strings.ContainsAny(typed, "*?=%") || strings.HasPrefix(typed, "~") {
		return "", false
	}
	if filepath.Base(typed) != typed {
		if _, ok := r.at.resolve(typed); !ok {
			return "", false
		}
		if r.Language == script.PowerShell && exists(r.at.spell(typed)+".ps1") { // it would run that instead
			return "", false
		}
	}
	if r.Language == script.Cmd {
		if strings.Contains(typed, "/") { // cmd ends a program's name there
			return "", false
		}
		if path, ok := r.Env.Find(filepath.Join(r.at.path, typed), r.at.path); ok {
			return path, true
		}
	}
	return r.Env.Find(typed, r.at.path)
}

// isSystems reports whether a program is the one that PATH gives for its name, and out of the agent's reach.
func (r *recogniser) isSystems(typed, path string) bool {
	name := filepath.Base(typed)
	usual, found := r.Env.Find(name, r.at.path)
	return found && fspath.Same(usual, path) && !r.agentCanReplace(path) && !r.isShadowed(name)
}

// agentCanReplace goes by the folder in which a program was found, and by where its links lead.
func (r *recogniser) agentCanReplace(program string) bool {
	target, err := filepath.EvalSymlinks(program)
	if err != nil { // a Store app's alias has none
		target = program
	}
	return r.agentCanWriteIn(filepath.Dir(program)) || agentCanWrite(r.call, target)
}

func (r *recogniser) agentCanWriteIn(dir string) bool {
	resolved, ok := resolveLocal(dir)
	return !ok || agentCanWrite(r.call, dir) || agentCanWrite(r.call, resolved)
}

func agentCanWrite(call tool.Call, path string) bool {
	change := tool.Effect{Kind: tool.ChangePath, Target: path}
	return workspaceOf(call, path) != "" || !call.WouldAsk(change) && !call.WouldDeny(change)
}

func workspaceOf(call tool.Call, path string) string {
	return tool.WorkspaceOf(call.Client().Workspaces, path).Path
}

// isShadowed reports whether the agent could have put a file of that name, with any extension, where the
// shell looks for programs.
func (r *recogniser) isShadowed(name string) bool {
	hasName := func(entry os.DirEntry) bool {
		stem := strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
		return strings.EqualFold(entry.Name(), name) || strings.EqualFold(stem, name)
	}
	return slices.ContainsFunc(r.searchPath(), func(dir string) bool {
		if dir == "" || !r.agentCanWriteIn(dir) {
			return false
		}
		entries, _ := os.ReadDir(dir) // one that is missing holds nothing
		return slices.ContainsFunc(entries, hasName)
	})
}

// pinStrays reports whether a file in or above a folder could lead a version manager from the installed program.
func pinStrays(dir, name, program string) bool {
	installed := goVersionBeside(program)
	return inOrAbove(dir, func(dir string) bool {
		return slices.ContainsFunc(known.PinsOf(name), func(pin known.Pin) bool {
			content, err := readScript(filepath.Join(dir, pin.File))
			return !os.IsNotExist(err) && (err != nil || pin.Strays(string(content), installed))
		})
	})
}

// goVersionBeside gives the version of the Go installation that a program belongs to, or "", which is the oldest.
func goVersionBeside(program string) string {
	target, err := filepath.EvalSymlinks(program)
	if err != nil {
		return ""
	}
	content, _ := readScript(filepath.Join(target, "..", "..", "VERSION")) // other programs have none
	first, _, _ := strings.Cut(string(content), "\n")
	return strings.TrimSpace(first)
}

func inOrAbove(dir string, holds func(dir string) bool) bool {
	for !holds(dir) {
		if filepath.Dir(dir) == dir {
			return false
		}
		dir = filepath.Dir(dir)
	}
	return true
}

func exists(elements ...string) bool {
	_, err := os.Stat(filepath.Join(elements...))
	return err == nil
}
