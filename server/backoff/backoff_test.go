package backoff

import (
	"math"
	"testing"
	"time"
)

func TestPauseDoublesUpToTheLongest(t *testing.T) {
	pauses := Doubling{First: time.Second, Longest: 5 * time.Second}
	for earlier, want := range map[int]int{0: 1, 1: 2, 2: 4, 3: 5, 64: 5, math.MaxInt: 5} {
		if got := pauses.Pause(earlier); got != time.Duration(want)*time.Second {
			t.Errorf("after %d earlier failures it waits %v, want %d s", earlier, got, want)
		}
	}
}
