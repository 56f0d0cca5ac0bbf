package main

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// floodMegabytes is how much more memory Deskhand and its workers together
// take, at their peak, for a gigabyte of output without a newline than for a
// command that prints nothing.
func floodMegabytes(ctx context.Context, b *bench) ([]finding, error) {
	ours, err := b.serveTrusting(ctx, 50)
	if err != nil {
		return nil, err
	}
	peakDuring := func(command, want string) (peak float64, _ error) {
		done := make(chan error, 1)
		go func() { done <- ours.call(ctx, "run_shell", arguments{"command": command}, want) }()
		for {
			peak = max(peak, memoryOf(ours.pid).resident)
			select {
			case err := <-done:
				return max(peak, memoryOf(ours.pid).resident), err
			case <-time.After(20 * time.Millisecond):
			}
		}
	}
	silent, err := peakDuring("sleep 2", `"exit_code":0`)
	if err != nil || silent == 0 {
		return nil, cmp.Or(err, errors.New("no process of Deskhand was found"))
	}
	flooded, err := peakDuring(`head -c 1073741824 /dev/zero | tr '\0' x`, `"omitted_bytes":10737`)
	growth := max(0, flooded-silent) // the collector makes either vary by a megabyte
	return []finding{{ours: growth, unit: "MB", atMost: 30}}, err
}
