package worker

import (
	"cmp"
	"encoding/json"
	"io"
	"net"
	"os"
	"time"

	"deskhand/server/control/socket"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/host/process/spool"
)

// run is one command under a worker.
type run struct {
	*worker
	dir      string
	state    State
	log      *os.File
	output   *output
	tree     *proc.Tree
	typing   sequence
	listener net.Listener
	callers  chan net.Conn
	ended    chan struct{} // made when ending begins, closed when it is over
}

// run reports whether the worker can take another task. If not, its exit
// tells Deskhand to read the last state from the folder.
func (w *worker) run(dir string, task Task) bool {
	r := &run{worker: w, dir: dir, output: &output{grew: make(chan struct{}, 1)}, callers: make(chan net.Conn)}
	if err := r.start(task); err != nil {
		r.state.Cause = NotStarted
		r.state.Detail = err.Error()
		r.state.Ended = time.Now()
	} else {
		r.supervise(task.Timeout)
	}
	// A worker that others have dialled, or that may still be killing, is not used again.
	r.state.Free = r.listener == nil && r.ended == nil && !r.state.Lingering
	r.state.Lingering = false
	r.publish()
	_ = r.log.Close()
	if r.listener != nil {
		_ = r.listener.Close()
	}
	return r.state.Free
}

func (r *run) start(task Task) (err error) {
	if err := cmp.Or(r.adoptErr, os.MkdirAll(r.dir, 0o700)); err != nil {
		return err
	}
	r.log, err = os.OpenFile(statePath(r.dir), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if task.Keep {
		if err := r.keep(); err != nil {
			return err
		}
	}
	// Recovery takes a missing record as proof that nothing ran.
	r.state.Started = time.Now()
	if err := r.record(); err != nil {
		return err
	}
	if r.output.Writer, err = spool.Create(OutputPath(r.dir)); err != nil {
		return err
	}
	if r.tree, err = proc.Start(task.Command, r.output); err != nil {
		return err
	}
	r.state.Leader = r.tree.Leader
	r.publish()
	return nil
}

// keep makes the command a job, which a later Deskhand can dial.
func (r *run) keep() error {
	if r.state.Kept {
		return nil
	}
	listener, err := socket.Listen(r.dir)
	if err != nil {
		return err
	}
	r.listener, r.state.Kept = listener, true
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			r.callers <- caller
		}
	}()
	return nil
}

// supervise returns once the command has ended and none of its processes is left.
func (r *run) supervise(timeout time.Duration) {
	type outcome struct {
		proc.Exit
		lingers bool
	}
	exited := make(chan outcome, 1)
	go func() {
		exit := r.tree.Wait()
		exited <- outcome{exit, r.tree.Lingers()}
	}()
	var expired, mayReportAgain <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	var gone, ended <-chan struct{}
	grew := r.output.grew // nil for a moment after each report, which limits their rate
	for {
		if r.peer == nil && (!r.state.Kept || r.state.Lingering) {
			r.end(Interrupted, "Deskhand went away, so its worker ended the command")
		}
		if r.state.Lingering {
			gone, ended = r.tree.Gone, r.ended
		}
		select {
		case m := <-r.messages:
			r.handle(m)
		case caller := <-r.callers:
			r.attach(caller, caller)
			r.report(r.state)
		case <-grew:
			r.state.Output = r.output.size.Load()
			r.report(r.state)
			grew = nil
			mayReportAgain = time.After(10 * time.Millisecond)
		case <-mayReportAgain:
			grew = r.output.grew
		case <-expired:
			r.end(TimedOut, "it ran for longer than "+timeout.String())
		case <-r.signals:
			r.end(Interrupted, "its worker was told to stop")
		case outcome := <-exited:
			r.finish(outcome.Exit, outcome.lingers)
			if !r.state.Lingering {
				return
			}
			r.publish()
		case <-gone:
			return
		case <-ended:
			return
		}
	}
}

func (r *run) handle(m message) {
	switch {
	case m.closed:
		if m.from == r.peer {
			r.peer = nil
		}
	case m.Dir != r.dir: // a late request for an earlier command
	case m.Cancel:
		r.end(Cancelled, "")
	case m.Keep:
		if err := r.keep(); err != nil {
			r.end(Interrupted, "it could not go on as a job: "+err.Error())
		}
		r.publish()
	case r.tree.Keyboard != nil:
		// The write fails only once the command has ended.
		r.typing.add(func() { _, _ = io.WriteString(r.tree.Keyboard, m.Input) })
	}
}

func (r *run) end(cause Cause, detail string) {
	if r.ended != nil {
		return
	}
	if r.state.Ended.IsZero() {
		r.state.Cause, r.state.Detail = cause, detail
	}
	r.ended = make(chan struct{})
	go func() {
		defer close(r.ended)
		r.tree.End()
	}()
}

func (r *run) finish(exit proc.Exit, lingers bool) {
	if r.ended != nil {
		<-r.ended // whoever hears of the end may rely on the whole tree being gone
		lingers = false
	}
	r.state.Ended = time.Now()
	r.state.ExitCode = exit.Code
	r.state.Lingering = lingers
	r.state.Output = r.output.size.Load()
	if failure := r.output.failure.Load(); failure != nil {
		r.state.Detail = "some of its output was lost: " + *failure
	} else if r.state.Cause == "" && exit.Signal != "" {
		r.state.Detail = "it was ended by " + exit.Signal
	}
}

func (r *run) record() error { return json.NewEncoder(r.log).Encode(r.state) }

func (r *run) publish() {
	_ = r.record() // on a full disk, the report below still gets through
	if r.state.Kept && !r.state.Ended.IsZero() {
		_ = r.log.Sync()
	}
	r.report(r.state)
}
