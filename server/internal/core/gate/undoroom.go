package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
)

// lostBytes is the size of what the part's changes destroy and undo is to keep.
func (p *prepared) lostBytes() int64 {
	if p.plan == nil || p.noRoomForUndo {
		return 0
	}
	return fschange.LostBytes(p.plan.Changes)
}

// keptBytes is the room that the whole call needs in the undo store.
func (p *prepared) keptBytes() (size int64) {
	for _, part := range p.parts() {
		size += part.lostBytes()
	}
	return size
}

// fitToStore makes the whole call need no more room than undo can promise. From
// its largest part on, it sends deletes to the trash, or else gives the undo up.
func (c *call) fitToStore(ctx context.Context, p *prepared) {
	needed := p.keptBytes()
	if needed == 0 {
		return
	}
	wanted := min(needed, fschange.MaxKeptBytes)
	room := c.UndoStore.Room(ctx, wanted)
	why := fmt.Sprintf("what the call destroys is over %d MiB", fschange.MaxKeptBytes>>20)
	if room < wanted {
		why = fmt.Sprintf("the undo store is full of the last %.0f hours' changes", journal.Promise.Hours())
	}
	largestFirst := slices.SortedStableFunc(slices.Values(p.parts()), func(a, b *prepared) int {
		return cmp.Compare(b.lostBytes(), a.lostBytes())
	})
	for _, part := range largestFirst {
		if needed <= room {
			return
		}
		needed -= part.lostBytes()
		plan := *part.plan
		plan.Changes = fschange.Trashing(plan.Changes)
		part.plan, part.whyNoRoom = &plan, why
		part.noRoomForUndo = needed+part.lostBytes() > room && part.lostBytes() > 0
		needed += part.lostBytes()
	}
}

// undoable reports whether undo can take back any of the changes.
func (p *prepared) undoable(changes []fschange.Change) bool {
	return !p.noRoomForUndo && slices.ContainsFunc(changes, fschange.Change.Restorable)
}

// whollyUndoable reports whether undo can take back all of the plan's changes.
func (p *prepared) whollyUndoable() bool {
	return !p.noRoomForUndo && !slices.ContainsFunc(p.plan.Changes, func(change fschange.Change) bool {
		return !change.Restorable()
	})
}
