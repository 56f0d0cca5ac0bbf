package shells

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// GitDeletion is a Git command that may throw something away. Only the repository can tell what.
type GitDeletion struct {
	Form GitDeletionForm
	// Dir is where git runs.
	Dir string
	// Revision is what a reset goes to, or files are restored from. Empty is HEAD for a reset, and else the index.
	Revision string
	// Names are pathspecs, branches or stashes, as the Form has it.
	Names []string
	// Options are those of a git clean that choose its files.
	Options []string
}

// GitDeletionForm is a way in which Git deletes.
type GitDeletionForm string

// The forms.
const (
	GitRemove    GitDeletionForm = "rm"
	GitClean     GitDeletionForm = "clean"
	GitResetHard GitDeletionForm = "reset"
	// GitRestore overwrites the changes to files.
	GitRestore GitDeletionForm = "restore"
	// GitCheckout is GitRestore, where the first of the Names may be the Revision.
	GitCheckout     GitDeletionForm = "checkout"
	GitDeleteBranch GitDeletionForm = "branch"
	// GitDropStash without Names drops them all.
	GitDropStash GitDeletionForm = "stash"
)

// wholeWorkTree is the pathspec of every file, from any folder.
const wholeWorkTree = ":/"

func (f *forecast) git(scope *forecastScope, words []string) {
	global := sortLeadingArgs(words, "-C -c --git-dir --work-tree --namespace")
	if len(global.operands) == 0 || global.has("--git-dir", "--work-tree") {
		return
	}
	scope = scope.subshell()
	for _, dir := range global.values("-C") {
		scope.changeDir(dir)
	}
	deletion := f.gitDeletion(global.operands[0], global.operands[1:])
	if deletion == nil {
		return
	}
	deletion.Dir = scope.dir
	named := len(deletion.Names)
	isUnforeseen := func(name string) bool { return !isForeseen(name) }
	deletion.Names = slices.DeleteFunc(slices.Clone(deletion.Names), isUnforeseen)
	lostAllNames := named > 0 && len(deletion.Names) == 0
	if !lostAllNames && isForeseen(deletion.Dir+deletion.Revision+strings.Join(deletion.Options, "")) {
		f.found = append(f.found, Deletion{Git: deletion})
	}
}

func (f *forecast) gitDeletion(subcommand string, words []string) *GitDeletion {
	switch subcommand {
	case "rm":
		args := sortArgs(words, "")
		if !args.has("--cached", "-n", "--dry-run") && len(args.operands) > 0 {
			return &GitDeletion{Form: GitRemove, Names: args.operands}
		}
	case "clean":
		return gitCleaning(sortArgs(words, "-e --exclude"))
	case "reset":
		args := sortArgs(words, "")
		if args.has("--hard") {
			return &GitDeletion{Form: GitResetHard, Revision: args.operand(0)}
		}
	case "checkout", "switch":
		return gitCheckingOut(subcommand, sortArgs(words, "-b -B -c -C --orphan"))
	case "restore":
		return gitRestoring(sortArgs(words, "-s --source"))
	case "branch":
		args := sortArgs(words, "")
		isForced := args.has("-D") || args.has("-d", "--delete") && args.has("-f", "--force")
		if isForced && !args.has("-r", "--remotes") && len(args.operands) > 0 {
			return &GitDeletion{Form: GitDeleteBranch, Names: args.operands}
		}
	case "stash":
		return f.gitStashing(sortArgs(words, "-m --message"))
	}
	return nil
}

func gitCleaning(args sortedArgs) *GitDeletion {
	if args.has("-n", "--dry-run") {
		return nil
	}
	deletion := &GitDeletion{Form: GitClean, Names: args.operands}
	for _, option := range []string{"-d", "-x", "-X"} {
		if args.has(option) {
			deletion.Options = append(deletion.Options, option)
		}
	}
	if len(args.values("-f", "--force")) > 1 { // it then takes nested repositories too
		deletion.Options = append(deletion.Options, "-ff")
	}
	for _, excluded := range args.values("-e", "--exclude") {
		deletion.Options = append(deletion.Options, "--exclude="+excluded)
	}
	return deletion
}

func gitCheckingOut(subcommand string, args sortedArgs) *GitDeletion {
	switch {
	case args.dashes >= 0 && args.dashes < len(args.operands) && subcommand == "checkout":
		deletion := &GitDeletion{Form: GitRestore, Names: args.operands[args.dashes:]}
		if args.dashes > 0 {
			deletion.Revision = args.operands[0]
		}
		return deletion
	case args.has("-f", "--force", "--discard-changes") && len(args.operands) < 2:
		return &GitDeletion{Form: GitRestore, Revision: "HEAD", Names: []string{wholeWorkTree}}
	case subcommand == "checkout" && len(args.operands) > 0 && !args.has("-b", "-B", "--orphan"):
		return &GitDeletion{Form: GitCheckout, Names: args.operands}
	}
	return nil
}

func gitRestoring(args sortedArgs) *GitDeletion {
	takesIndex := args.has("-S", "--staged")
	if len(args.operands) == 0 || takesIndex && !args.has("-W", "--worktree") {
		return nil
	}
	deletion := &GitDeletion{Form: GitRestore, Names: args.operands}
	deletion.Revision = cmp.Or(args.values("-s", "--source")...)
	if takesIndex {
		deletion.Revision = cmp.Or(deletion.Revision, "HEAD")
	}
	return deletion
}

func (f *forecast) gitStashing(args sortedArgs) *GitDeletion {
	switch args.operand(0) {
	case "", "push", "save":
		f.newStashes++
	case "pop":
		f.newStashes = max(f.newStashes-1, 0)
	case "clear":
		return &GitDeletion{Form: GitDropStash}
	case "drop":
		number := strings.TrimSuffix(strings.TrimPrefix(cmp.Or(args.operand(1), "0"), "stash@{"), "}")
		position, err := strconv.Atoi(number)
		if err != nil {
			return nil
		}
		if position < f.newStashes {
			f.newStashes--
			return nil
		}
		return &GitDeletion{Form: GitDropStash, Names: []string{"stash@{" + strconv.Itoa(position-f.newStashes) + "}"}}
	}
	return nil
}
