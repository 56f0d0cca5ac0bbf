//go:build !headless

package tray

import (
	"regexp"
	"strings"
	"time"

	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
)

func logPage(u *ui) page {
	const latest = 1000
	view := listing.NewView()
	fetch := func() (listing.Section, error) {
		lines, err := u.client.Logs(u.ctx, latest)
		for i, line := range lines {
			lines[i] = readable(line)
		}
		return listing.List("", lines), err
	}
	return page{
		title: "Log", subtitle: "The end of Deskhand's own log.",
		icon: theme.ListIcon(), content: view, events: []control.Event{control.EventLog},
		refresh: follow(u, fetch, func(lines listing.Section) { view.Follow(lines) }),
	}
}

var logLine = regexp.MustCompile(`^time=(\S+) level=(\S+) msg=("[^"\\]*"|[^" ]+)(.*)$`)

// readable drops the keys that start every line of the log.
func readable(line string) string {
	parts := logLine.FindStringSubmatch(line)
	if parts == nil {
		return line
	}
	moment, err := time.Parse(time.RFC3339, parts[1])
	if err != nil {
		return line
	}
	return clock(moment) + "  " + parts[2] + "  " + strings.Trim(parts[3], `"`) + " " + parts[4]
}
