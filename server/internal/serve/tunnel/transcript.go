package tunnel

import (
	"bytes"
	"cmp"
	"strings"
	"sync"

	"deskhand/server/control"
)

const (
	maxLine = 4 << 10
	// maxKey is more than any key needs. A cut line loses this much more, so that no half of a key shows.
	maxKey = 1 << 10
)

// transcript takes what a client prints, and passes it on by the line, without its secrets.
type transcript struct {
	secrets []string
	emit    func(line string) // may be nil

	mu      sync.Mutex
	partial []byte
	last    string
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for piece := range bytes.Lines(data) {
		t.partial = append(t.partial, piece[:min(len(piece), maxLine-len(t.partial))]...)
		if piece[len(piece)-1] == '\n' {
			t.endLine()
		}
	}
	return len(data), nil
}

func (t *transcript) endLine() {
	line := t.masked(string(t.partial))
	cut := len(t.partial) == maxLine
	t.partial = t.partial[:0]
	if cut {
		line = line[:max(len(line)-maxKey, 0)] + "…"
	}
	line = control.Visible(strings.TrimSpace(line))
	if line == "" {
		return
	}
	if t.emit != nil {
		t.emit(line)
	}
	// What is not a log record is a reason for giving up.
	head, message, isRecord := strings.Cut(line, " msg=")
	if !isRecord {
		t.last = line
	} else if strings.Contains(head, "level=WARN") || strings.Contains(head, "level=ERROR") {
		t.last = message
	}
}

func (t *transcript) masked(text string) string {
	for _, secret := range t.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// lastProblem is the last warning or error.
func (t *transcript) lastProblem() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(t.last, "it gave no reason")
}
