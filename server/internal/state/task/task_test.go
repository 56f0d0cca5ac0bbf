package task

import (
	"path/filepath"
	"testing"
	"time"

	"deskhand/server/internal/state/store"
	"deskhand/server/testenv"
)

func TestATaskEndsAfterFifteenMinutesWithoutACall(t *testing.T) {
	root := t.TempDir()
	db, err := store.Open(t.Context(), filepath.Join(root, "db"))
	testenv.Must(t, err)
	defer db.Close()
	tasks, err := Open(t.Context(), db)
	testenv.Must(t, err)
	join := func(place Place) string {
		id, err := tasks.Join(t.Context(), "agent", place)
		testenv.Must(t, err)
		return id
	}
	pass := func(span time.Duration) {
		for _, open := range tasks.open {
			open.lastCall = open.lastCall.Add(-span)
		}
	}
	in := func(name string) Place {
		return Place{Path: filepath.Join(root, name, "file"), Workspace: filepath.Join(root, name)}
	}

	shop, blog := join(in("shop")), join(in("blog"))
	pass(14 * time.Minute)
	tasks.NoteCall("agent", in("shop").Path)
	tasks.NoteCall("other", "")
	if outside := join(Place{Path: filepath.Join(root, "scratch")}); shop == blog || outside != shop {
		t.Errorf("the tasks are %s and %s, and a change outside joins %s", shop, blog, outside)
	}
	pass(2 * time.Minute)
	if join(in("shop")) != shop || join(in("blog")) == blog {
		t.Error("a read did not keep just its own workspace's task open")
	}
	pass(14 * time.Minute)
	tasks.NoteCall("agent", "")
	pass(14 * time.Minute)
	if join(in("shop")) != shop {
		t.Error("a call without a path did not keep the task open")
	}

	pass(16 * time.Minute)
	testenv.Must(t, tasks.Prune(t.Context()))
	if _, err := tasks.Get(t.Context(), "", shop); err == nil {
		t.Error("a task that has ended without a step is still stored")
	}
}
