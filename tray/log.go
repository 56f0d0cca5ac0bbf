package tray

import (
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
)

func logPage(u *ui) page {
	const latest = 1000
	view := listing.NewView()
	fetch := func() ([]string, error) { return u.client.Logs(u.ctx, latest) }
	return page{
		title: "Log", subtitle: "The end of Deskhand's own log.",
		icon: theme.ListIcon(), content: view, events: []control.Event{control.EventLog},
		refresh: follow(u, fetch, func(lines []string) { view.Follow(listing.List("", lines)) }),
	}
}
