package budget

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"deskhand/server/fault"
)

func TestCallsWaitForRoomButNeverForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var first, second, small Account
		half := Work.size / 2
		if first.Take(ctx, half) != nil || second.Take(ctx, half) != nil || small.Take(ctx, maxUncounted) != nil {
			t.Fatal("what fits was refused")
		}
		if err := small.Take(ctx, Work.size); fault.CodeOf(err) != fault.TooLarge {
			t.Errorf("more than all gave %v", err)
		}
		grown := make(chan error, 1)
		go func() { grown <- first.Take(ctx, half) }()
		synctest.Wait()
		if len(grown) > 0 {
			t.Fatal("it did not wait")
		}
		if err := second.Take(ctx, half+1); fault.CodeOf(err) != fault.TooLarge {
			t.Errorf("the second got %v", err)
		}
		second.Close()
		if err := <-grown; err != nil {
			t.Error(err)
		}
		if _, err := Work.Borrow(ctx, half); fault.CodeOf(err) != fault.Busy {
			t.Errorf("waiting in vain gave %v", err)
		}
		first.Close()
		if !Work.room.TryAcquire(Work.size) {
			t.Fatal("not all came back")
		}
		Work.room.Release(Work.size)
	})
}
