package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// measure is one row of the table.
type measure struct {
	name   string
	atMost float64 // the target for Deskhand's time over the peer's; 0 is none
	// bytesAtMost is the same for the bytes of the replies, if the comparison counts them.
	bytesAtMost float64
	// newest calls Deskhand in the newest protocol, which the peers lack.
	newest bool
	rounds int
	// prepare starts what both sides need. b stops it afterwards.
	prepare func(ctx context.Context, b *bench) (comparison, error)
	// gauge replaces rounds and prepare for a measure that is not a time. Each finding is a row.
	gauge func(ctx context.Context, b *bench) ([]finding, error)
}

// finding is what a gauge found.
type finding struct {
	suffix       string // of the measure's name
	ours, theirs float64
	unit, peer   string
	noTarget     bool
	// atMost is the target, in its unit, of a finding without a peer.
	atMost float64
}

// comparison is one job, done by each side. Both check what they get.
type comparison struct {
	peer         string // its name and version
	ours, theirs func() error
	// before, if set, readies a side (0 is ours) for its turn, and is not timed.
	before func(side int) error
	// bytes, if set, are those of our replies and of theirs in the last round.
	bytes *[2]int
}

const noTarget = "-"

// row is a measure's outcome.
type row struct {
	name, ours, theirs, ratio, atMost, peer string
	met                                     bool
}

func (b *bench) runMeasure(ctx context.Context, m measure) ([]row, error) {
	defer b.stopAfter(0)
	b.protocol = peersProtocol
	if m.newest {
		b.protocol = ""
	}
	if m.gauge == nil {
		raced, err := b.timeBoth(ctx, m)
		return []row{raced}, err
	}
	findings, err := m.gauge(ctx, b)
	var rows []row
	for _, found := range findings {
		rows = append(rows, m.compare(found))
	}
	return rows, err
}

func (m measure) compare(found finding) row {
	amount := func(value float64) string { return fmt.Sprintf("%.2f %s", value, found.unit) }
	if found.peer == "" {
		return row{
			name:   m.name + found.suffix,
			ours:   fmt.Sprintf("%.3g %s", found.ours, found.unit),
			atMost: fmt.Sprint(found.atMost, " ", found.unit),
			met:    found.ours <= found.atMost,
		}
	}
	ratio, target := found.ours/found.theirs, noTarget
	if m.atMost > 0 && !found.noTarget {
		target = fmt.Sprint(m.atMost)
	}
	return row{
		name:   m.name + found.suffix,
		ours:   amount(found.ours),
		theirs: amount(found.theirs),
		ratio:  fmt.Sprintf("%.2f", ratio),
		atMost: target,
		peer:   found.peer,
		met:    target == noTarget || ratio <= m.atMost,
	}
}

// timeBoth lets the sides take turns, so that other load on the machine hits both
// alike. A further quarter of the rounds comes first, to warm caches and JITs.
// What a turn starts is stopped after it.
func (b *bench) timeBoth(ctx context.Context, m measure) (row, error) {
	c, err := m.prepare(ctx, b)
	if err != nil {
		return row{}, err
	}
	sides := [2]func() error{c.ours, c.theirs}
	var times [2][]time.Duration
	for round := -m.rounds/4 - 1; round < m.rounds; round++ {
		for turn := range sides {
			side := (round + turn) & 1
			if c.before != nil {
				if err := c.before(side); err != nil {
					return row{}, err
				}
			}
			kept := len(b.stops)
			start := time.Now()
			if err := sides[side](); err != nil {
				return row{}, err
			}
			if round >= 0 {
				times[side] = append(times[side], time.Since(start))
			}
			b.stopAfter(kept)
		}
	}
	r := m.compare(finding{ours: medianMillis(times[0]), theirs: medianMillis(times[1]), unit: "ms", peer: c.peer})
	if c.bytes != nil {
		share := float64(c.bytes[0]) / float64(c.bytes[1])
		r.ours += fmt.Sprintf(", %d B", c.bytes[0])
		r.theirs += fmt.Sprintf(", %d B", c.bytes[1])
		r.ratio += fmt.Sprintf(", %.2f", share)
		r.atMost += fmt.Sprintf(", %g", m.bytesAtMost)
		r.met = r.met && share <= m.bytesAtMost
	}
	return r, nil
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
