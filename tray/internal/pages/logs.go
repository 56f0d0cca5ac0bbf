//go:build !headless

package tray

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

func newLogs(u *ui) *page {
	const latest = 2000
	var (
		lines        []listing.Entry
		onlyProblems int
		words        *look.Field
	)
	view := listing.NewPlainView()
	slot := container.NewStack()
	none := look.Card(vacancy(theme.SearchIcon(), "No lines match", "Try other words, or look at all lines."))
	draw := func() {
		var shown []listing.Entry
		for _, line := range lines {
			if (onlyProblems == 0 || line.Level != control.Healthy) &&
				strings.Contains(strings.ToLower(line.Text), strings.ToLower(words.Text)) {
				shown = append(shown, line)
			}
		}
		if len(shown) == 0 {
			look.Fill(slot, none)
			return
		}
		look.Fill(slot, view)
		view.Follow(listing.Log(shown))
	}
	words = search("Search the last 2,000 lines", func(string) { draw() })
	tools := look.Between(nil, words,
		look.Inset(0, 4, 0, 0, look.Row(8, choice(&onlyProblems, draw, "All", "Problems").Box,
			secondary("Open folder", func() { u.reveal(filepath.Join(u.status.Home, "logs")) }))))
	return &page{
		subtitle: "Deskhand's own log, live. Secrets are kept out of it.",
		content:  board(look.Under(tools, 6, slot)), events: []control.Event{control.EventLog}, find: words,
		refresh: follow(u.link, func(ctx context.Context) (entries []listing.Entry, _ error) {
			raw, err := u.client.Logs(ctx, latest)
			for _, line := range raw {
				entries = append(entries, readable(line))
			}
			return entries, err
		}, func(fetched []listing.Entry) {
			lines = fetched
			draw()
		}),
	}
}

var (
	logLine   = regexp.MustCompile(`^time=(\S+) level=(\S+) msg=("[^"\\]*"|[^" ]+)(.*)$`)
	logLevels = map[string]control.Level{
		"DEBUG": control.Healthy,
		"INFO":  control.Healthy,
		"WARN":  control.Degraded,
		"ERROR": control.Unhealthy,
	}
)

// readable drops the keys that start every line of the log.
func readable(line string) listing.Entry {
	if parts := logLine.FindStringSubmatch(line); parts != nil {
		if moment, err := time.Parse(time.RFC3339, parts[1]); err == nil {
			return listing.Entry{
				Text:  clock(moment) + "  " + parts[2] + "  " + strings.Trim(parts[3], `"`) + " " + parts[4],
				Level: logLevels[parts[2]],
			}
		}
	}
	return listing.Entry{Text: line}
}
