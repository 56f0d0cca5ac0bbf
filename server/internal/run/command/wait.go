package command

import (
	"bytes"
	"context"
	"errors"
	"math"
	"regexp"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/spool"
	"deskhand/server/internal/host/text/console"
	"deskhand/server/internal/run/job"
)

// Wait reports on a command once it has ended, its output from offset on
// matches until, or ctx's deadline has passed.
func (r *Runner) Wait(
	ctx context.Context,
	call tool.Call,
	id string,
	offset int64,
	until *regexp.Regexp,
) (*tool.Result, error) {
	stopProgress := r.sendProgress(call, id)
	defer stopProgress()
	record, err := r.Jobs.Get(id)
	if err != nil {
		return nil, err
	}
	var matched string
	scanned, waiting := offset, true
	for {
		if until != nil {
			if matched, scanned, err = r.scan(id, scanned, until); err != nil {
				return nil, err
			}
		}
		if matched != "" || !record.Status.Active() || !waiting {
			break
		}
		seen := record.OutputBytes
		record, err = r.Jobs.Wait(ctx, id, func(now job.Record) bool {
			return !now.Status.Active() || until != nil && now.OutputBytes > seen
		})
		waiting = err == nil && ctx.Err() == nil
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return nil, err
		}
	}
	data := Outcome{Matched: matched}
	if !record.Status.Active() {
		data.OperationID = record.OperationID
	}
	result, err := r.report(record, offset, data)
	if err == nil && until != nil && matched == "" {
		result.Warnings = append(result.Warnings, "The output has not matched until.")
	}
	return result, err
}

func hasEnded(record job.Record) bool { return !record.Status.Active() }

// Conclude waits for a job's end and gives the reply that its tool would have
// given, with Errors if it failed. It leaves the client's place in the output.
func (r *Runner) Conclude(ctx context.Context, id string) (*tool.Result, error) {
	record, err := r.Jobs.Wait(ctx, id, hasEnded)
	if err != nil {
		return nil, err
	}
	record.Submitted, record.Listed = false, false
	return r.report(record, 0, Outcome{JobID: id, Status: record.Status, OperationID: record.OperationID})
}

// scan returns the first match in the output that is there now, with the rest
// of its lines, or else the offset at which to look again.
func (r *Runner) scan(id string, offset int64, pattern *regexp.Regexp) (match string, resume int64, err error) {
	const overlap = 4 << 10 // a match may span two reads by this much
	end := int64(math.MaxInt64)
	for {
		chunk, err := spool.Read(r.Jobs.OutputPath(id), offset, windowBytes)
		if err != nil || len(chunk.Data) == 0 {
			return "", offset, err
		}
		text := console.Text(chunk.Data)
		if at := pattern.FindStringIndex(text); at != nil {
			return lineAround(text, at[0], at[1]), offset, nil
		}
		keep := max(0, len(chunk.Data)-overlap)
		if keep > 0 { // from the start of a line, so that ^ keeps its meaning
			keep += bytes.IndexByte(chunk.Data[keep:], '\n') + 1
		}
		end = min(end, chunk.Size)
		if chunk.End() >= end {
			return "", chunk.Offset + int64(keep), nil
		}
		offset = chunk.Offset + int64(keep)
		if len(chunk.Data) < windowBytes { // the rest of the head was dropped
			offset = chunk.End()
		}
	}
}

func lineAround(text string, start, end int) string {
	const margin = 200
	from := max(strings.LastIndexByte(text[:start], '\n')+1, start-margin)
	rest, _, _ := strings.Cut(text[end:], "\n")
	to := min(end+len(rest), start+2*margin)
	if from == to {
		return "\n"
	}
	return strings.ToValidUTF8(text[from:to], "")
}
