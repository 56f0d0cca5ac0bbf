package git

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/state/opstate"
)

// evidence is journalled, so that a call that a crash cut short can be settled from the repository.
type evidence struct {
	Root   string `json:"root"`
	Branch string `json:"branch,omitempty"`
	Head   string `json:"head,omitempty"`
	// Staged is a hash of what was staged beforehand.
	Staged string `json:"staged,omitempty"`
	// All says that a commit was to take the work tree's changes too.
	All bool `json:"all,omitempty"`
}

func (e evidence) String() string {
	text, _ := json.Marshal(e) // strings always encode
	return string(text)
}

func crashCheck(
	afterCrash func(context.Context, *git.Repo, evidence, opstate.Interrupted) (opstate.State, string),
) tool.CrashCheck {
	return func(step opstate.Interrupted) (opstate.State, string) {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		var e evidence
		var r *git.Repo
		err := json.Unmarshal([]byte(step.Evidence), &e)
		if err == nil {
			r, err = git.Open(ctx, e.Root)
		}
		if err != nil {
			return opstate.Uncertain, "The repository cannot be read: " + err.Error()
		}
		state, finding := afterCrash(ctx, r, e, step)
		if lock := filepath.Join(r.GitDir, "index.lock"); exists(lock) {
			finding += " " + lock + " is left; delete it if no git is running."
		}
		return state, finding
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
