package worker

import (
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"syscall"

	"deskhand/server/internal/host/code/syntax"
	"deskhand/server/internal/host/process/jsvm"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/sandbox/holder"
	"deskhand/server/internal/run/sandbox/probe"
)

// argument starts this program as a worker. It looks like a flag, so that a program that forgot Enter fails at once.
const argument = "--deskhand-worker"

// Enter never returns if this process was started as a helper. Call it first
// in main, and in the TestMain of tests that run commands.
func Enter() {
	syntax.CheckTypeScript = new(parser).check
	if len(os.Args) != 2 {
		return
	}
	switch os.Args[1] {
	case argument:
		os.Exit(work())
	case tetherArgument:
		os.Exit(tether())
	case holder.Argument:
		os.Exit(holder.Main())
	case probe.Argument:
		os.Exit(perform(probe.Try))
	case scriptArgument:
		os.Exit(jsvm.Serve())
	case syntaxArgument:
		os.Exit(serveSyntax())
	case codexArgument:
		os.Exit(perform(askCodex))
	case verifyArgument:
		os.Exit(perform(verify))
	}
}

func work() int {
	w := &worker{adoptErr: proc.Adopt(), messages: make(chan message), signals: make(chan os.Signal, 1)}
	signal.Notify(w.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Catch SIGPIPE, or a report to a Deskhand that has gone would be fatal. Ignoring it would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	w.attach(os.Stdin, os.Stdout)
	w.serve()
	return 0
}

// worker is the state of a worker process. One goroutine uses it.
type worker struct {
	adoptErr error
	messages chan message
	signals  chan os.Signal
	peer     *peer // nil while Deskhand is away
}

// peer is a connection to a Deskhand.
type peer struct {
	reports chan State // holds the latest one not yet sent
}

type message struct {
	request
	from   *peer
	closed bool
}

func (w *worker) attach(in io.Reader, out io.Writer) {
	p := &peer{reports: make(chan State, 1)}
	w.peer = p
	go func() {
		decoder := gob.NewDecoder(in)
		for {
			m := message{from: p}
			m.closed = decoder.Decode(&m.request) != nil
			w.messages <- m
			if m.closed {
				return
			}
		}
	}()
	go func() {
		encoder := gob.NewEncoder(out)
		for state := range p.reports {
			_ = encoder.Encode(state) // the reader above notices a broken connection
		}
	}()
}

// report never blocks: a Deskhand that hangs must not hold up a timeout.
func (w *worker) report(state State) {
	if w.peer == nil {
		return
	}
	select {
	case <-w.peer.reports:
	default:
	}
	w.peer.reports <- state
}

// serve runs one task after another, for as long as each leaves nothing behind.
func (w *worker) serve() {
	for w.peer != nil {
		select {
		case <-w.signals:
			return
		case m := <-w.messages:
			if m.closed {
				return
			}
			if m.Start == nil {
				continue
			}
			if free := w.run(m.Dir, *m.Start); !free {
				return
			}
		}
	}
}
