package worker

import (
	"context"
	"encoding/gob"
	"io"
	"time"

	"deskhand/server/control/socket"
	"deskhand/server/internal/host/process/proc"
)

// Link is Deskhand's end of its connection to a worker. Requests never block.
// One goroutine may call Next while another makes them.
type Link struct {
	ID proc.ID

	dir      string
	requests *gob.Encoder
	reports  *gob.Decoder
	in, out  io.Closer
	sending  sequence
}

func newLink(id proc.ID, in io.ReadCloser, out io.WriteCloser) *Link {
	return &Link{ID: id, requests: gob.NewEncoder(out), reports: gob.NewDecoder(in), in: in, out: out}
}

// Spawn starts a worker that waits for a task.
func Spawn() (*Link, error) {
	helper, err := spawn(argument, nil)
	if err != nil {
		return nil, err
	}
	return newLink(helper.ID, helper.Output, helper.Input), nil
}

// Attach dials the worker that an earlier Deskhand left with the command in
// dir. A worker that holds no job is busy ending its command: then Attach waits
// for it to exit, and returns nil.
func Attach(ctx context.Context, id proc.ID, dir string) (*Link, error) {
	for id.Alive() {
		if conn, err := socket.Dial(ctx, dir); err == nil {
			link := newLink(id, conn, conn)
			link.dir = dir
			return link, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil, nil
}

func (l *Link) send(r request) {
	r.Dir = l.dir
	l.sending.add(func() { _ = l.requests.Encode(r) }) // Next reports a broken connection
}

// Start hands the worker a task, whose records go into the new folder dir.
func (l *Link) Start(dir string, task Task) {
	l.dir = dir
	l.send(request{Start: &task})
}

// Keep lets the command go on without Deskhand.
func (l *Link) Keep() { l.send(request{Keep: true}) }

// Cancel ends all of the command's processes.
func (l *Link) Cancel() { l.send(request{Cancel: true}) }

// Input types into the command's terminal.
func (l *Link) Input(text string) { l.send(request{Input: text}) }

// Next waits for the next state. After an error, get the last one from ReadState.
func (l *Link) Next() (State, error) {
	var state State
	err := l.reports.Decode(&state)
	return state, err
}

// Close disconnects from the worker, once the requests so far are sent.
func (l *Link) Close() {
	l.sending.add(func() {
		_ = l.out.Close()
		_ = l.in.Close()
	})
}
