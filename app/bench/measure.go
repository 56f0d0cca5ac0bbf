package main

import (
	"context"
	"slices"
	"time"
)

// measure is one row of the table.
type measure struct {
	name   string
	atMost float64 // the target for Deskhand's time over the peer's
	rounds int
	// prepare starts what both sides need. b stops it afterwards.
	prepare func(ctx context.Context, b *bench) (contest, error)
}

// contest is one job, done by each side. Both check what they get.
type contest struct {
	peer         string // its name and version
	ours, theirs func() error
}

type outcome struct {
	peer         string
	ours, theirs time.Duration
}

// take lets the sides take turns, so that other load on the machine hits both
// alike. A further quarter of the rounds comes first, to warm caches and JITs.
func (b *bench) take(ctx context.Context, m measure) (outcome, error) {
	defer b.stopAll()
	c, err := m.prepare(ctx, b)
	if err != nil {
		return outcome{}, err
	}
	sides := [2]func() error{c.ours, c.theirs}
	var times [2][]time.Duration
	for round := -m.rounds/4 - 1; round < m.rounds; round++ {
		for turn := range sides {
			side := (round + turn) & 1
			start := time.Now()
			if err := sides[side](); err != nil {
				return outcome{}, err
			}
			if round >= 0 {
				times[side] = append(times[side], time.Since(start))
			}
		}
	}
	return outcome{c.peer, median(times[0]), median(times[1])}, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
