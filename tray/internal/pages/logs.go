//go:build !headless

package pages

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

func newLogs(w *Window) *page {
	const latest = 2000
	var (
		lines        []listing.Entry
		onlyProblems int
		words        *look.Field
	)
	view := listing.NewPlainView()
	slot := container.NewStack()
	none := look.Card(emptyState(theme.SearchIcon(), "No lines match", "Try other words, or look at all lines."))
	draw := func() {
		var shown []listing.Entry
		for _, line := range lines {
			levelFits := onlyProblems == 0 || line.Level != control.Healthy
			if levelFits && strings.Contains(strings.ToLower(line.Text), strings.ToLower(words.Text)) {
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
	words = searchField("Search the last 2,000 lines", func(string) { draw() })
	levels := boundSegments(&onlyProblems, draw, "All", "Problems").Box
	openFolder := secondaryButton("Open folder", func() { w.openExternally(filepath.Join(w.link.Status.Home, "logs")) })
	tools := look.Between(nil, words, look.Inset(0, 4, 0, 0, look.Row(8, levels, openFolder)))
	fetch := func(ctx context.Context) (entries []listing.Entry, _ error) {
		raw, err := w.link.Client.Logs(ctx, latest)
		for _, line := range raw {
			entries = append(entries, parseLogLine(line))
		}
		return entries, err
	}
	show := func(fetched []listing.Entry) {
		lines = fetched
		draw()
	}
	return &page{
		subtitle: "Deskhand's own log, live. Secrets are kept out of it.",
		content:  fixedPage(look.Under(tools, 6, slot)),
		events:   []control.Event{control.EventLog},
		find:     words,
		refresh:  link.Follow(w.link, fetch, show),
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

// parseLogLine drops the keys that start every line of the log.
func parseLogLine(line string) listing.Entry {
	parts := logLine.FindStringSubmatch(line)
	if parts == nil {
		return listing.Entry{Text: line}
	}
	moment, err := time.Parse(time.RFC3339, parts[1])
	if err != nil {
		return listing.Entry{Text: line}
	}
	level := parts[2]
	message := strings.Trim(parts[3], `"`)
	attributes := parts[4]
	return listing.Entry{
		Text:  formatTime(moment) + "  " + level + "  " + message + " " + attributes,
		Level: logLevels[level],
	}
}

func logSection(lines []string) listing.Section {
	entries := []listing.Entry{{Text: "(nothing yet)"}}
	if len(lines) > 0 {
		entries = nil
	}
	for _, line := range lines {
		entries = append(entries, parseLogLine(line))
	}
	return listing.Log(entries)
}
