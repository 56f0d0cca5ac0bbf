package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"deskhand/server/internal/host/web/netguard"
)

// The limits of what a session keeps.
const (
	maxRecords       = 500
	maxDownloads     = 100
	MaxDownloadBytes = 256 << 20
)

// Level sorts what a page logs.
type Level string

// The levels. Request is one that failed.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Info    Level = "info"
	Request Level = "request"
)

// Entry is a line of the log.
type Entry struct {
	Level Level
	Text  string
	// Origin is that of the tab's page.
	Origin string
	serial int
}

// records are what a session remembers, under its lock.
type records struct {
	entries    []Entry
	lastSerial int
	downloads  []Download
	// failures are those of the proxy since the present call began.
	failures  []netguard.Failure
	passwords passwords
}

// log adds a line. s.mu is held.
func (s *Session) log(tab *Tab, level Level, text string) {
	s.lastSerial++
	// Masked first, or the cut might leave the start of a password.
	text = fmt.Sprintf("%.1000s", s.passwords.mask(text))
	s.entries = s.entries[max(0, len(s.entries)-maxRecords+1):]
	s.entries = append(s.entries, Entry{Level: level, Text: text, Origin: tab.origin, serial: s.lastSerial})
}

// Log gives the console's lines and the failed requests, the oldest first.
func (s *Session) Log() []Entry { return locked(s, func() []Entry { return slices.Clone(s.entries) }) }

func valueText(value *runtime.RemoteObject) string {
	var text string
	err := json.Unmarshal(value.Value, &text)
	if err == nil && value.Type == "string" {
		return text
	}
	if value.Preview != nil && value.Subtype != "error" && len(value.Preview.Properties) > 0 {
		var members []string
		for _, property := range value.Preview.Properties {
			members = append(members, property.Name+": "+property.Value)
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	return cmp.Or(value.Description, string(value.Value), string(value.Type))
}

func exceptionText(details *runtime.ExceptionDetails) string {
	if details.Exception == nil {
		return details.Text
	}
	lines := strings.SplitN(valueText(details.Exception), "\n", 3) // the message, and where it was thrown
	head := strings.Join(lines[:min(len(lines), 2)], " ")
	return strings.Join(strings.Fields(head), " ")
}

func (s *Session) noteFailure(failure netguard.Failure) {
	s.update(func() {
		known := slices.ContainsFunc(s.failures, func(other netguard.Failure) bool { return other.To == failure.To })
		if !known && len(s.failures) < maxRecords {
			s.failures = append(s.failures, failure)
		}
	})
}
