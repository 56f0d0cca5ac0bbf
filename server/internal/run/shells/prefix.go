package shells

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
)

// No prefix of these says what will happen, so only exact text is granted.
var exactOnly = slices.Concat(
	// shells and interpreters
	strings.Fields(`
		sh bash rbash dash ash zsh ksh mksh csh tcsh fish nu busybox toybox pwsh powershell cmd wsl python pythonw
		py pypy ipython node nodejs deno tsx ts-node perl ruby irb php lua luajit tclsh wish expect r rscript julia
		java jshell groovy osascript cscript wscript mshta awk gawk mawk nawk sed sqlite psql mysql gdb lldb vi vim
		nvim ex ed emacs less man`),
	// programs that run their arguments
	strings.Fields(`
		env sudo su doas pkexec runas runuser sg xargs parallel find fd timeout time nice ionice nohup setsid stdbuf
		watch flock chroot unshare nsenter bwrap firejail setpriv prlimit taskset chrt script strace ltrace perf
		valgrind hyperfine entr watchexec nodemon concurrently cross-env dotenv direnv xvfb-run dbus-run-session
		systemd-run at crontab screen tmux ssh scp rsync tar npx pnpx bunx uvx pipx corepack wine open xdg-open
		xcrun arch caffeinate start call forfiles rundll regsvr schtasks wmic explorer conhost ld.so`),
	// built-ins that change the shell's folder or state, or evaluate text
	strings.Fields(`
		. cd chdir pushd popd source eval exec command builtin alias unalias export set unset declare typeset local
		readonly read mapfile readarray printf test [ let trap hash enable shopt umask ulimit getopts fc jobs wait
		bind path for if`),
	// programs whose arguments are the whole risk
	strings.Fields(`
		rm rmdir unlink shred mv cp ln install tee dd truncate chmod chown kill pkill killall taskkill del erase rd
		reg sc curl wget deskhand deskhandw`),
	// subcommands that run their arguments
	[]string{
		"npm exec", "npm x", "npm explore", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "yarn node", "bun x",
		"bun exec", "uv run", "uv tool", "poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "conda run",
		"mamba run", "micromamba run", "bundle exec", "composer exec", "rustup run", "mise exec", "mise x", "asdf exec",
		"pyenv exec", "rbenv exec", "nix run", "nix shell", "nix develop", "go run", "go env",
		"git config", "git bisect", "git submodule", "git rebase", "git filter-branch", "git difftool", "git clone",
		"docker run", "docker exec", "podman run", "podman exec", "kubectl exec", "kubectl run",
		"compose run", "compose exec", "container run", "container exec",
	},
)

// Options by which an otherwise harmless program runs another.
var execOptions = strings.Fields(`exec toolexec vettool eval pre upload-pack receive-pack compress-program
	open-files-in-pager script-shell node-options`)

// Options by which git's views write or read any file, as a redirect would.
var gitFileOptions = []string{"output", "no-index"}

var (
	// The second word says what these do, so a prefix needs it.
	needSubcommand = strings.Fields(`
		git go npm pnpm yarn bun cargo rustup make just task docker podman kubectl helm gh dotnet mvn mvnw gradle
		gradlew pip uv poetry pipenv pdm hatch pixi conda mamba micromamba bundle rake composer mix swift zig
		flutter dart terraform apt apt-get brew winget systemctl mise asdf pyenv rbenv nix`)
	// After these the third word does.
	groups = []string{
		"npm run", "npm run-script", "pnpm run", "yarn run", "bun run", "go mod", "go tool",
		"git stash", "git remote", "git worktree", "docker compose", "docker container", "docker image", "uv pip",
		"gh pr", "gh issue", "gh repo", "gh run",
	}
	// The second word of these is mere data.
	noSubcommand = strings.Fields(`
		echo ls cat head tail wc grep egrep rg sort uniq cut tr diff stat file du df which pwd date sleep true false
		mkdir touch tree jq pytest jest mocha tsc eslint prettier gofmt mypy black`)

	subcommand = regexp.MustCompile(`^[a-zA-Z][\w:.-]*$`)
	// A name with a wildcard or a tilde may expand to another.
	literalName = regexp.MustCompile(`^[^*?\[~%]+$`)
	version     = regexp.MustCompile(`[\d.-]+$`)
)

var projectCode = regexp.MustCompile(
	`(?i)(?:^|[;&|(\n])\s*(?:\.[/\\]|(?:npm|pnpm|yarn|bun|npx|make|just|task|cargo|go|dotnet|mvn|gradle|` +
		`pytest|tox|jest|vitest|mocha|eslint|rake|bundle|composer|mix|swift|cmake|ctest|ninja|uv|poetry|` +
		`git +commit)(?:\s|$))`)

// RunsProjectCode reports whether a command calls a well-known build or test
// tool, or a script of the project.
func RunsProjectCode(text string) bool { return projectCode.MatchString(text) }

// partOf describes one command, unless no prefix of it is safe to grant.
func partOf(path string, words []string) (tool.CommandPart, bool) {
	if target, err := filepath.EvalSymlinks(path); err == nil { // a Store app's alias has none
		path = target
	}
	name := unversioned(words[0])
	// A link may give an interpreter any name.
	if !literalName.MatchString(words[0]) || slices.Contains(exactOnly, unversioned(path)) ||
		slices.ContainsFunc(words[1:], runsAnother) {
		return tool.CommandPart{}, false
	}
	reachesFiles := func(word string) bool { return abbreviates(word, gitFileOptions) }
	if name == "git" && slices.ContainsFunc(words[1:], reachesFiles) {
		return tool.CommandPart{}, false
	}
	prefix := 1
	switch {
	case len(words) > 1 && slices.Contains(groups, name+" "+words[1]):
		prefix = 3
	case slices.Contains(needSubcommand, name),
		len(words) > 1 && subcommand.MatchString(words[1]) && !slices.Contains(noSubcommand, name):
		prefix = 2
	}
	if len(words) < prefix || slices.Contains(exactOnly, name) {
		return tool.CommandPart{}, false
	}
	for _, word := range words[1:prefix] {
		if !subcommand.MatchString(word) || slices.Contains(exactOnly, name+" "+word) {
			return tool.CommandPart{}, false
		}
		name = word
	}
	return tool.CommandPart{Executable: path, Words: words, Prefix: prefix}, true
}

// unversioned makes python3.12 python.
func unversioned(path string) string {
	name := programName(path)
	if short := version.ReplaceAllString(name, ""); short != "" {
		return short
	}
	return name
}

func runsAnother(word string) bool {
	option, _, _ := strings.Cut(word, "=")
	return strings.HasPrefix(option, "-") && slices.Contains(execOptions, strings.TrimLeft(option, "-")) ||
		abbreviates(word, execOptions)
}

// abbreviates reports whether a word is one of the long options, or the start
// of one, which git and the GNU tools accept too.
func abbreviates(word string, options []string) bool {
	option, _, _ := strings.Cut(word, "=")
	start, long := strings.CutPrefix(option, "--")
	return long && start != "" &&
		slices.ContainsFunc(options, func(name string) bool { return strings.HasPrefix(name, start) })
}
