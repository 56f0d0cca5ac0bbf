package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/runtime"

	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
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

// Download is a file that a page gave.
type Download struct {
	Name string
	// Path is set once it is complete.
	Path  string
	Bytes int64
	// State is "in_progress", "complete" or "failed".
	State  string
	Origin string
	guid   string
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
	s.entries = append(s.entries[max(0, len(s.entries)-maxRecords+1):], Entry{
		level, fmt.Sprintf("%.1000s", s.passwords.mask(text)), tab.origin, s.lastSerial,
	})
}

// Log gives the console's lines and the failed requests, the oldest first.
func (s *Session) Log() []Entry { return locked(s, func() []Entry { return slices.Clone(s.entries) }) }

func valueText(value *runtime.RemoteObject) string {
	var text string
	if json.Unmarshal(value.Value, &text) == nil && value.Type == "string" {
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
	return strings.Join(strings.Fields(strings.Join(lines[:min(len(lines), 2)], " ")), " ")
}

func (s *Session) noteFailure(failure netguard.Failure) {
	s.update(func() {
		if len(s.failures) < maxRecords &&
			!slices.ContainsFunc(s.failures, func(other netguard.Failure) bool { return other.To == failure.To }) {
			s.failures = append(s.failures, failure)
		}
	})
}

// Downloads lists them, the oldest first.
func (s *Session) Downloads() []Download {
	return locked(s, func() []Download { return slices.Clone(s.downloads) })
}

func (s *Session) cancelDownload(guid string) {
	devtools.Send(s.process.Wire, cdpbrowser.CancelDownload,
		cdpbrowser.CancelDownloadParams{GUID: guid, BrowserContextID: s.context})
}

var unfitForNames = regexp.MustCompile(`[\x00-\x1f<>:"/\\|?*]|^[. ]|[. ]$`)

func (s *Session) beginDownload(e cdpbrowser.EventDownloadWillBegin) {
	tab := s.tabWhere(func(tab *Tab) bool {
		_, has := tab.frameOrigins[e.FrameID]
		return has || tab.mainFrame() == e.FrameID || tab.loadingFrames[e.FrameID]
	})
	switch {
	case tab == nil:
	case len(s.downloads) >= maxDownloads:
		s.cancelDownload(e.GUID)
	default:
		name := unfitForNames.ReplaceAllString(cmp.Or(e.SuggestedFilename, "download"), "_")
		s.downloads = append(s.downloads, Download{
			Name:   name,
			State:  "in_progress",
			Origin: cmp.Or(tab.origin, originOf(e.URL)),
			guid:   e.GUID,
		})
		tab.loading = false
	}
}

func (s *Session) followDownload(e cdpbrowser.EventDownloadProgress) {
	i := slices.IndexFunc(s.downloads, func(download Download) bool { return download.guid == e.GUID })
	if i < 0 || s.downloads[i].State != "in_progress" {
		return
	}
	download := &s.downloads[i]
	download.Bytes = int64(e.ReceivedBytes)
	switch {
	case e.State == "canceled":
		download.State = "failed"
	case max(e.ReceivedBytes, e.TotalBytes) > MaxDownloadBytes:
		download.State = "failed"
		s.cancelDownload(e.GUID)
	case e.State == "completed":
		path := FreeName(filepath.Join(s.downloadDir, download.Name), func(path string) bool {
			_, err := os.Lstat(path)
			return err == nil
		})
		download.State = "failed"
		if os.Rename(filepath.Join(s.downloadDir, e.GUID), path) == nil {
			download.State, download.Path = "complete", path
		}
	}
}

// FreeName numbers a path until it is not taken, as in "report (2).csv".
func FreeName(path string, taken func(string) bool) string {
	free := path
	extension := filepath.Ext(path)
	for number := 2; taken(free); number++ {
		free = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(path, extension), number, extension)
	}
	return free
}
