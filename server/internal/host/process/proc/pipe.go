package proc

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
)

func (t *Tree) startPiped(cmd *exec.Cmd, stdin string, output io.WriteCloser) error {
	if stdin != "" {
		source, sink, err := os.Pipe()
		if err != nil {
			return err
		}
		defer source.Close()
		cmd.Stdin = source
		go func() {
			defer sink.Close()
			_, _ = sink.WriteString(stdin) // the command need not read it
		}()
	}
	source, sink, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = sink, sink
	if err := cmd.Start(); err != nil {
		_ = source.Close()
		_ = sink.Close()
		return err
	}
	// A background process may hold the pipe for ever, so the end of the
	// command's output is a mark sent after it rather than the pipe's end.
	relay := &relay{mark: []byte(rand.Text()), drained: make(chan struct{})}
	go func() {
		defer source.Close()
		defer output.Close()
		relay.copy(output, source)
	}()
	t.drain = func() {
		defer sink.Close()
		relay.marked.Store(true)
		if _, err := sink.Write(relay.mark); err == nil {
			<-relay.drained
		}
	}
	return nil
}

// relay copies a stream, except for one mark, whose arrival it announces.
type relay struct {
	mark    []byte
	marked  atomic.Bool // the mark is on its way
	drained chan struct{}
}

func (r *relay) copy(output io.Writer, source io.Reader) {
	buffer := make([]byte, 64<<10)
	held := 0
	for {
		n, err := source.Read(buffer[held:])
		data := buffer[:held+n]
		if before, after, found := r.cut(data); found || err != nil {
			_, _ = output.Write(before)
			close(r.drained)
			_, _ = output.Write(after)
			break
		}
		held = 0
		if r.marked.Load() {
			held = min(len(data), len(r.mark)-1) // these may begin the mark
		}
		_, _ = output.Write(data[:len(data)-held])
		copy(buffer, data[len(data)-held:])
	}
	_, _ = io.Copy(output, source)
}

func (r *relay) cut(data []byte) (before, after []byte, found bool) {
	if !r.marked.Load() {
		return data, nil, false
	}
	return bytes.Cut(data, r.mark)
}
