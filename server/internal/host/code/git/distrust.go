package git

import (
	"slices"
	"strings"
	"sync"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
)

// Turning a repository's programs off by name is not enough while a sandboxed command runs
// in it: that could name another between the look at the config and the run.

// distrusted holds the folders that such commands can write to, for the whole process.
var distrusted sync.Map // the keys are *[]string

// Distrust has git run no other program, and read no other repository, in some folders until it is released.
func Distrust(folders []string) (release func()) {
	distrusted.Store(&folders, true)
	return func() { distrusted.Delete(&folders) }
}

// distrustedWith lists the folders of the commands that can write in or above a folder.
func distrustedWith(dir string) (all []string) {
	overlaps := func(folder string) bool { return fspath.Within(folder, dir) || fspath.Within(dir, folder) }
	for key := range distrusted.Range {
		if folders := *key.(*[]string); slices.ContainsFunc(folders, overlaps) {
			all = append(all, folders...)
		}
	}
	return all
}

// requireFilter notes one of the user's own filters. Where it cannot run, git must fail instead of going on without it.
func (r *Repo) requireFilter(key string) {
	for _, suffix := range []string{".clean", ".process"} {
		if filter, found := strings.CutSuffix(key, suffix); found && strings.HasPrefix(key, "filter.") {
			r.required = append(r.required, setting{filter + ".required", "true"})
		}
	}
}

var errNoFilters = fault.Errorf(fault.Busy,
	"a file needs a filter such as Git LFS, and the Git tools run none while a sandboxed command runs in the repository").
	WithHint("Use git through run_shell, or wait for the job to end.")

// IsDistrusted reports whether a sandboxed command could change the repository's config just now.
func (r *Repo) IsDistrusted() bool { return len(distrustedWith(r.Root)) > 0 }
