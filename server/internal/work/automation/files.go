package automation

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/walk"
)

const (
	maxWatched = 100_000
	maxPaths   = 100 // in an event
	// Looking takes at most a fiftieth of the time.
	idleFactor = 50
	filesEvery = 500 * time.Millisecond
	// maxUnsettled is how many looks in a row may find changes before it fires all the same.
	maxUnsettled = 10
)

// fileWatch compares a tree with how it last found it. Unlike the system's
// notifications, that follows git's ignore rules, works on a network drive,
// and holds no folder open on Windows.
type fileWatch struct {
	*Service
	rule *rule

	known    map[string]walk.Stamp // nil before the first look
	polledAt time.Time
	// pending are the changes that wait for the tree to settle.
	pending   map[string]bool
	causes    []string
	unsettled int
}

func (f *fileWatch) poll(ctx context.Context) time.Duration {
	began := time.Now()
	found, err := Scan(ctx, f.rule.Spec.Trigger)
	pause := max(filesEvery, idleFactor*time.Since(began))
	var changed []string
	if err == nil && f.known != nil {
		changed = f.visible(differences(f.known, found))
	}
	return f.underLock(f.rule, func(r *rule) time.Duration {
		if err != nil {
			detail := "Its files cannot be watched: " + tool.Explain(err).Message
			if r.Detail != detail {
				r.Detail = detail
				_ = f.save(r) // it is logged
			}
			return max(pause, time.Minute)
		}
		f.noteChanges(changed)
		f.known, f.polledAt = found, began
		return pause
	})(ctx)
}

// noteChanges fires once the changes have ceased. s.mu is held.
func (f *fileWatch) noteChanges(changed []string) {
	if len(changed) > 0 {
		// Changes that the rule's own run may have made are dropped here. If they stayed pending,
		// they would keep a later change from firing the rule.
		lineage := f.lineage(f.polledAt, time.Now())
		if !slices.Contains(lineage, f.rule.ID) {
			if f.pending == nil {
				f.pending = map[string]bool{}
			}
			for _, path := range changed {
				f.pending[path] = true
			}
			f.causes = append(f.causes, lineage...)
			f.unsettled++
			if f.unsettled < maxUnsettled {
				return
			}
		}
	}
	if len(f.pending) > 0 {
		paths := slices.Sorted(maps.Keys(f.pending))
		e := event{Path: paths[0], Paths: paths[:min(len(paths), maxPaths)]}
		_, _ = f.fire(f.rule, e, f.causes) // a failure goes into the rule's detail
		f.pending, f.causes, f.unsettled = nil, nil, 0
	}
}

func differences(before, after map[string]walk.Stamp) (paths []string) {
	for path, stamp := range after {
		if before[path] != stamp {
			paths = append(paths, path)
		}
	}
	for path := range before {
		if _, still := after[path]; !still {
			paths = append(paths, path)
		}
	}
	return paths
}

// visible leaves out the paths that the client may not know of.
func (f *fileWatch) visible(paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	rules, err := f.Rules(f.rule.Client)
	if err != nil {
		return paths // firing finds the same, and turns the rule off
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return rules.Judge(tool.Effect{Kind: tool.ReadPath, Target: path}).Outcome == policy.Deny ||
			path != f.rule.Spec.Trigger.Path && rules.Paths().IsSecret(path)
	})
}

// Scan stamps the files that a trigger watches. A path that is not there has none.
func Scan(ctx context.Context, trigger Trigger) (map[string]walk.Stamp, error) {
	stamps := map[string]walk.Stamp{}
	info, err := os.Lstat(trigger.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return stamps, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		stamps[trigger.Path] = walk.StampOf(info)
		return stamps, nil
	}
	var mu sync.Mutex
	var visited int
	_, err = walk.Tree(ctx, trigger.Path, walk.Options{}, func(entry *walk.Entry) error {
		var info fs.FileInfo
		if !entry.IsDir() && trigger.matches(entry.Rel) {
			info, _ = entry.Info() // one that has just gone counts as deleted
		}
		mu.Lock()
		defer mu.Unlock()
		visited++
		if visited > maxWatched {
			return fault.Errorf(fault.TooLarge, "%s has over %d files", trigger.Path, maxWatched).
				WithHint("Watch a folder within it.")
		}
		if info != nil {
			stamps[entry.Path()] = walk.StampOf(info)
		}
		return nil
	})
	return stamps, err
}

func (t Trigger) matches(rel string) bool {
	if !strings.Contains(t.Glob, "/") {
		rel = path.Base(rel)
	}
	return t.Glob == "" || doublestar.MatchUnvalidated(t.Glob, rel)
}
