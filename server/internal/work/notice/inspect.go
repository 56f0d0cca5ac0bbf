package notice

import (
	"cmp"
	"context"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/netchange"
	"deskhand/server/internal/state/store"
)

const inspectionTimeout = 30 * time.Second

// Inspect looks, in the background, at what went while a command ran. The commands take turns.
func (b *Board) Inspect(ended job.Record) {
	if !ended.Sandboxed() || ended.Changed == nil {
		return
	}
	recorded := time.Now()
	done := make(chan struct{})
	b.mu.Lock()
	earlier := b.inspected
	b.inspected = done
	b.mu.Unlock()
	go func() {
		defer close(done)
		<-earlier
		ctx, cancel := context.WithTimeout(context.Background(), inspectionTimeout)
		defer cancel()
		if err := b.inspect(ctx, ended, recorded); err != nil {
			b.Log.Error("the user may not hear of what a command deleted", "job", ended.ID, "error", err)
		}
	}()
}

func (b *Board) inspect(ctx context.Context, ended job.Record, recorded time.Time) error {
	steps, err := b.Journal.Operation(ctx, ended.OperationID)
	if err != nil {
		return err
	}
	seen := seenBetween(steps, ended.EndedAt, recorded)
	d := &deletion{ID: store.NewID("notice"), Client: ended.Client, DeletingCommand: control.DeletingCommand{
		OperationID: ended.OperationID,
		Command:     activity.Redact(ended.Command),
		Dir:         ended.Dir,
		EndedAt:     ended.EndedAt,
		Files:       removedFiles(seen),
		NotKept:     stillGone(ended.Changed.NotKept),
	}}
	if !d.stands() {
		return nil
	}
	isExpected, err := b.expectedOf(ctx, ended, seen)
	if err != nil {
		return err
	}
	d.Files = slices.DeleteFunc(d.Files, isExpected)
	d.NotKept = slices.DeleteFunc(d.NotKept, isExpected)
	if !d.stands() {
		return nil
	}
	return b.add(ctx, d)
}

// seenBetween joins what one command's checkpoints showed. A batch has other commands in the same operation.
func seenBetween(steps []journal.Step, from, to time.Time) (seen journal.Step) {
	for _, step := range steps {
		if step.Source == journal.Planned || step.StartedAt.Before(from) || step.StartedAt.After(to) {
			continue
		}
		seen.Seq = cmp.Or(seen.Seq, step.Seq)
		seen.TaskID = step.TaskID
		seen.Changes = append(seen.Changes, step.Changes...)
		seen.Git = append(seen.Git, step.Git...)
	}
	return seen
}

// removedFiles lists the files and links that went, unless their content has turned up under another name.
func removedFiles(seen journal.Step) (paths []string) {
	changes := seen.FileChanges()
	arrived := map[string]bool{}
	for _, change := range changes {
		if !change.Removes() && change.From == "" && (change.After.Size > 0 || change.After.Kind == fschange.Link) {
			arrived[change.After.Identity()] = true
		}
	}
	for _, change := range changes {
		if change.Removes() && change.Before.Kind != fschange.Dir && !arrived[change.Before.Identity()] {
			paths = append(paths, change.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

// expectedOf gives the test for the paths whose deletion is no news to the user.
func (b *Board) expectedOf(ctx context.Context, ended job.Record, seen journal.Step) (func(string) bool, error) {
	steps, err := b.Journal.OfTask(ctx, seen.TaskID)
	if err != nil {
		return nil, err
	}
	earlier := slices.DeleteFunc(steps, func(step journal.Step) bool { return step.Seq >= seen.Seq })
	own := netchange.OwnWorkOf(ctx, b.UndoStore, earlier)
	inGit := putAsideByGit(ctx, seen.Git)
	rules, _ := b.Rules(ended.Client) // a client whose token has gone has no grants
	return func(path string) bool {
		wasAllowed := slices.ContainsFunc(ended.Deletes, func(top string) bool { return fspath.Within(top, path) })
		effect := tool.Effect{Kind: tool.DeletePath, Target: path}
		needsNoAsking := rules != nil && rules.Judge(effect).Outcome == policy.Allow
		return wasAllowed || needsNoAsking || own.MadeFile(path) || inGit[path]
	}, nil
}
