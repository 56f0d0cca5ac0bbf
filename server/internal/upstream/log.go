package upstream

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/logs"
	"deskhand/server/internal/state/secrets"
)

const (
	maxLogLine = 2000
	// A server may log this many lines at once, and then this many a second.
	logBurst, logRate = 1000, 20
)

// serverLog is a server's own log. It holds no secret that Deskhand knows of.
type serverLog struct {
	*logs.Log
	dir     string
	limit   *rate.Limiter
	dropped atomic.Int64

	mu      sync.Mutex
	secrets []string
	// tokens are the last two access tokens.
	tokens [2]string
}

func (h *Hub) openLog(name string) *serverLog {
	l := &serverLog{dir: filepath.Join(h.services.LogDir, "server-"+name), limit: rate.NewLimiter(logRate, logBurst)}
	l.Log = logs.Open(l.dir, nil, func(text string) string {
		return secrets.Detector{Custom: h.services.Config.Current().SecretPatterns}.Mask(l.mask(text))
	}, h.services.OnLog)
	return l
}

func (l *serverLog) close() { _ = l.Close() }

func (l *serverLog) erase() error {
	l.close()
	return os.RemoveAll(l.dir)
}

// hide sets the secrets of the server's entry.
func (l *serverLog) hide(values []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets = values
}

func (l *serverLog) hideToken(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if token != l.tokens[0] {
		l.tokens = [2]string{token, l.tokens[0]}
	}
}

func (l *serverLog) mask(text string) string {
	const shortest = 4
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, secret := range slices.Concat(l.secrets, l.tokens[:]) {
		secret = strings.TrimPrefix(secret, "Bearer ")
		if len(secret) >= shortest {
			text = secrets.MaskKnown(strings.ReplaceAll(text, secret, secrets.Mask), secret)
		}
	}
	return text
}

// logOutput logs what the server said, unless it says too much.
func (l *serverLog) logOutput(where string, line []byte) {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return
	}
	if !l.limit.Allow() {
		l.dropped.Add(1)
		return
	}
	if dropped := l.dropped.Swap(0); dropped > 0 {
		l.Warn("the server said too much", "dropped_lines", dropped)
	}
	line = line[:min(len(line), 2*maxLogLine)]
	l.Info(where, "text", tool.Cut(string(line), maxLogLine))
}

// stderr logs a child's standard error, and keeps its last line.
type stderr struct {
	log      *serverLog
	throttle throttle

	mu         sync.Mutex
	line, last []byte
}

func (s *stderr) Write(data []byte) (int, error) {
	s.throttle.waitFor(data)
	s.mu.Lock()
	defer s.mu.Unlock()
	for part := range bytes.Lines(data) {
		s.line = append(s.line, part[:min(len(part), 2*maxLogLine-len(s.line))]...)
		if part[len(part)-1] == '\n' {
			s.endLine()
		}
	}
	return len(data), nil
}

func (s *stderr) endLine() {
	s.log.logOutput("stderr", s.line)
	if len(bytes.TrimSpace(s.line)) > 0 {
		s.last = append(s.last[:0], s.line...)
	}
	s.line = s.line[:0]
}

func (s *stderr) lastLine() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endLine()
	return string(bytes.TrimSpace(s.last))
}
