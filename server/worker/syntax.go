package worker

import (
	"encoding/gob"
	"os"
	"sync"
	"time"

	"deskhand/server/internal/host/code/syntax"
)

// Parsing TypeScript backtracks, so a few hundred bytes can take years. It runs
// in a helper because a process can be stopped, and a goroutine cannot.

const (
	syntaxArgument = "--deskhand-syntax"
	parseLimit     = 5 * time.Second
	// After a parse was stopped, none is tried for this long, so that a call with many such files ends too.
	parsePause = 5 * time.Second
	parserIdle = 10 * time.Second
)

type parseRequest struct{ Path, Text string }

type parseReply struct{ Problem *syntax.Problem }

// serveSyntax ends as soon as its input does, whatever the parser is doing.
func serveSyntax() int {
	requests := gob.NewDecoder(os.Stdin)
	replies := gob.NewEncoder(os.Stdout)
	for {
		var request parseRequest
		if err := requests.Decode(&request); err != nil {
			return 0
		}
		go func() {
			problem := syntax.CheckScript(request.Path, request.Text)
			_ = replies.Encode(parseReply{problem}) // if this fails, the caller times out
		}()
	}
}

// parser is one helper, which is kept for a while between files.
type parser struct {
	mu        sync.Mutex
	helper    *Helper
	requests  *gob.Encoder
	replies   *gob.Decoder
	idle      *time.Timer
	stoppedAt time.Time
}

func (p *parser) check(path, text string) *syntax.Problem {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.stoppedAt) < parsePause {
		return syntax.Unchecked("parsing another file has just taken too long")
	}
	if err := p.start(); err != nil {
		return syntax.Unchecked("the parser could not start: " + err.Error())
	}
	input := p.helper.Input
	limit := time.AfterFunc(parseLimit, func() { _ = input.Close() })
	var reply parseReply
	err := p.requests.Encode(parseRequest{path, text})
	if err == nil {
		err = p.replies.Decode(&reply)
	}
	timedOut := !limit.Stop()
	if timedOut || err != nil {
		p.stop()
		p.stoppedAt = time.Now()
		return syntax.Unchecked("parsing took too long")
	}
	p.idle.Reset(parserIdle)
	return reply.Problem
}

func (p *parser) start() (err error) {
	if p.helper != nil {
		return nil
	}
	if p.helper, err = spawn(syntaxArgument, nil); err != nil {
		return err
	}
	p.requests, p.replies = gob.NewEncoder(p.helper.Input), gob.NewDecoder(p.helper.Output)
	p.idle = time.AfterFunc(parserIdle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stop()
	})
	return nil
}

func (p *parser) stop() {
	if p.helper != nil {
		p.idle.Stop()
		_ = p.helper.Input.Close()
		_ = p.helper.Output.Close()
		p.helper = nil
	}
}
