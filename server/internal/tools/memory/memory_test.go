package memory_test

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }

func TestOfRacingUpdatesOneWinsOrAllAreKept(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	race := func(args servertest.Args) (succeeded int) {
		var calls sync.WaitGroup
		replies := make([]servertest.Reply, 8)
		for i := range replies {
			own := servertest.Args{"section": "fixes", "items": []string{fmt.Sprint(len(args), " note ", i)}}
			maps.Copy(own, args)
			calls.Go(func() { replies[i], _ = f.Try(t.Context(), "memory_update", own) })
		}
		calls.Wait()
		for _, reply := range replies {
			if reply.OK {
				succeeded++
			} else if reply.Code() != fault.Conflict {
				t.Errorf("an update gave %s", reply.Head)
			}
		}
		return succeeded
	}
	if won := race(servertest.Args{"expected_version": 0, "append": true}); won != 1 {
		t.Errorf("%d updates of version 0 succeeded", won)
	}
	race(servertest.Args{"append": true})
	if f.OK("memory_read", nil).Field("notes") != "9" {
		t.Errorf("the notes are %s", f.OK("memory_read", nil).Text)
	}
	f.Fails(fault.TooLarge, "memory_update", servertest.Args{
		"section": "fixes",
		"items":   []string{strings.Repeat("x", 12_001)},
	})
	f.Fails(fault.NotFound, "memory_update", servertest.Args{
		"project": "mistyped",
		"section": "fixes",
		"items":   []string{"x"},
	})

	left, err := f.Operator.DeleteMemory(t.Context(), f.Workspace, "fixes", "1 note 3")
	if err != nil || len(left.Notes) != 8 {
		t.Errorf("deleting one left %+v: %v", left, err)
	}
	_, err = f.Operator.DeleteMemory(t.Context(), f.Workspace, "", "")
	testenv.Must(t, err)
	if all, err := f.Operator.Memories(t.Context()); err != nil || len(all) != 0 {
		t.Errorf("after deleting all: %+v, %v", all, err)
	}
	f.Fails(fault.Conflict, "memory_update", servertest.Args{
		"section":          "fixes",
		"items":            []string{"x"},
		"expected_version": 0,
	})
}
