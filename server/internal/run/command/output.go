package command

import (
	"fmt"
	"math"
	"strings"

	"deskhand/server/internal/host/process/spool"
	"deskhand/server/internal/host/text/console"
	"deskhand/server/internal/run/job"
)

// With the list of changed files, these fit a reply. The end of the output
// gets more room, since that is where errors and totals are.
const (
	headBytes = 5_000
	tailBytes = 12_000
	// So much is rendered in the hope that it was mostly a progress bar.
	windowBytes = 512 << 10
)

type excerpt struct {
	text    string
	next    int64
	omitted int64
}

// Locate turns an offset that may count back from the end into one from the start.
func (r *Runner) Locate(id string, offset int64) (int64, error) {
	if offset >= 0 {
		return offset, nil
	}
	end, err := spool.Read(r.Jobs.OutputPath(id), math.MaxInt64, 0)
	return max(0, end.Size+offset), err
}

// read leaves out an unfinished character that a running command may yet complete.
func (r *Runner) read(record job.Record, offset int64, limit int) (spool.Chunk, error) {
	chunk, err := spool.Read(r.Jobs.OutputPath(record.ID), offset, limit)
	if chunk.End() == chunk.Size && record.Status.Active() {
		chunk.Data = console.WholeEnd(chunk.Data)
		chunk.Size = chunk.End()
	}
	return chunk, err
}

// excerpt is the output from offset on, or its head and tail.
func (r *Runner) excerpt(record job.Record, offset int64) (excerpt, error) {
	head, err := r.read(record, offset, windowBytes)
	if err != nil {
		return excerpt{}, err
	}
	if head.End() == head.Size {
		text := console.Text(head.Data)
		if len(text) <= headBytes+tailBytes || len(head.Data) <= headBytes+tailBytes {
			return excerpt{text: droppedNotice(offset, head) + text, next: head.Size}, nil
		}
	}
	head.Data = console.WholeLines(head.Data[:min(len(head.Data), headBytes)])
	tail, err := r.read(record, max(head.End(), head.Size-tailBytes), tailBytes)
	if err != nil {
		return excerpt{}, err
	}
	if tail.End() < tail.Size {
		tail.Data = console.WholeEnd(tail.Data)
	}
	ending := console.WholeStart(tail.Data)
	omitted := tail.End() - int64(len(ending)) - head.End()
	gap := fmt.Sprintf("\n[… %d bytes left out: job_output(job_id=%q, offset=%d) reads on …]\n",
		omitted, record.ID, head.End())
	text := droppedNotice(offset, head) + strings.TrimSuffix(console.Text(head.Data), "\n") + gap + console.Text(ending)
	return excerpt{text: text, next: tail.End(), omitted: omitted}, nil
}

func droppedNotice(asked int64, chunk spool.Chunk) string {
	if chunk.Offset <= asked {
		return ""
	}
	return fmt.Sprintf("[… %d bytes were dropped: %d MiB of a command's output are kept …]\n",
		chunk.Offset-asked, spool.Cap>>20)
}

// Page is a page of output.
type Page struct {
	Text       string `json:"-"`
	Offset     int64  `json:"offset"`
	NextOffset int64  `json:"next_offset"`
	HasMore    bool   `json:"has_more"`
	SizeBytes  int64  `json:"size_bytes"`
}

// Page reads at most limit bytes of output from offset on, with nothing left out.
func (r *Runner) Page(record job.Record, offset int64, limit int) (Page, error) {
	chunk, err := r.read(record, offset, limit)
	if len(chunk.Data) == limit && chunk.End() < chunk.Size {
		chunk.Data = console.WholeLines(chunk.Data)
	}
	return Page{
		Text: droppedNotice(offset, chunk) + console.Text(chunk.Data), Offset: chunk.Offset,
		NextOffset: chunk.End(), HasMore: chunk.End() < chunk.Size, SizeBytes: chunk.Size,
	}, err
}

// Tail is the end of a command's output.
func (r *Runner) Tail(id string, size int) (string, error) {
	offset, err := r.Locate(id, -int64(size))
	if err != nil {
		return "", err
	}
	chunk, err := spool.Read(r.Jobs.OutputPath(id), offset, size)
	if offset > 0 {
		chunk.Data = console.WholeStart(chunk.Data)
	}
	return console.Text(chunk.Data), err
}

func (r *Runner) lastLine(id string) string {
	text, _ := r.Tail(id, 400) // the call does not depend on its progress line
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
