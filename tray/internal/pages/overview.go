//go:build !headless

package pages

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"github.com/dustin/go-humanize"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// awaySummary is what happened since the user was last here.
type awaySummary struct {
	since time.Time
	control.ActivitySummary
}

func newOverview(w *Window) *page {
	health := container.NewStack()
	away := container.NewStack()
	latest := container.NewStack()
	clients := container.NewStack()
	processes := container.NewStack()
	var since atomic.Pointer[time.Time]
	fetchAway := func(ctx context.Context) (awaySummary, error) {
		from := *since.Load()
		summary, err := w.link.Client.ActivitySummary(ctx, control.ActivityFilter{Since: from})
		return awaySummary{from, summary}, err
	}
	refreshAway := link.Follow(w.link, fetchAway, drawInto(away, w.drawAway))
	drawHealth := drawInto(health, w.drawHealth)
	fetchLatest := func(ctx context.Context) ([]control.Activity, error) {
		return w.link.Client.Activity(ctx, control.ActivityFilter{Limit: 5})
	}
	return &page{
		subtitle: "How Deskhand is doing, and what agents have been up to.",
		content: scrollingPage(health, away,
			look.Shares(gap, []float32{4, 3}, latest, look.Column(16, clients, processes))),
		tick:   3 * time.Second, // counting at each event would keep a busy database busier
		events: []control.Event{control.EventClients},
		refresh: inOrder(
			func() { since.Store(new(w.awaySince)) },
			refreshAway,
			link.Follow(w.link, fetchLatest, drawInto(latest, w.drawLatest)),
			link.Watch(w.link, (*control.Client).Tokens, drawInto(clients, w.drawSeenClients)),
			link.Follow(w.link, w.processesByMiB, drawInto(processes, drawProcesses))),
		draw: func() {
			status := w.link.Status
			status.RunningCalls = 0 // it is not shown, and changes with every call
			drawHealth(status)
		},
	}
}

func (w *Window) drawAway(away awaySummary) fyne.CanvasObject {
	tile := func(count int, label string, alarm fyne.ThemeColorName, kind callKind) fyne.CanvasObject {
		if count == 0 {
			alarm = look.Muted
		}
		style := look.Style{
			Size:   theme.SizeNameHeadingText,
			Bold:   true,
			Colour: alarm,
		}
		figure := look.NewLine(humanize.Comma(int64(count)), style)
		face := look.Card(look.Pad(10, 14, look.Column(0, figure, look.NewLine(label, look.Caption))))
		return look.Pressable(face, func() {
			w.open(activityPage)
			w.activity.showOnly(kind, away.since)
		})
	}
	return section("While you were away", "Since "+formatMinute(away.since)+". Choose a figure to see its calls.",
		look.Shares(gap, nil,
			tile(away.Calls, "Calls", look.Ink, allCalls),
			tile(away.Changes, "Changes", look.Ink, changingCalls),
			tile(away.Denied, "Denied", look.Caution, deniedCalls),
			tile(away.Calls-tallyOf(away.Statuses, "ok"), "Not done", look.Bad, failedCalls),
			tile(away.Sensitive, "With secrets", look.Caution, sensitiveCalls)))
}

func tallyOf(tallies []control.Tally, name string) int {
	if index := slices.IndexFunc(tallies, func(tally control.Tally) bool { return tally.Name == name }); index >= 0 {
		return tallies[index].Calls
	}
	return 0
}

func (w *Window) drawLatest(calls []control.Activity) fyne.CanvasObject {
	return section("Latest calls", "",
		cardOr("None yet. They appear here as a client works.", rowsOf(calls, w.latestCallRow)...))
}

func (w *Window) latestCallRow(call control.Activity) fyne.CanvasObject {
	record := w.callRecord(call)
	row := newRecordRow()
	record.undo = nil
	row.set(record)
	showCall := func() {
		w.open(activityPage)
		w.activity.call.show(call)
	}
	return look.Pad(-9, -12, look.Pressable(row, showCall))
}

// fewRows is how many of a list the Overview shows.
const fewRows = 8

// compactRow is one line of a compactCard, with the figure at the right.
type compactRow struct{ name, note, figure string }

// compactCard shows up to fewRows rows. If there are more, the last that it shows is more.
func compactCard(rows []compactRow, more compactRow) fyne.CanvasObject {
	if len(rows) > fewRows {
		rows = append(rows[:fewRows-1], more)
	}
	return card(rowsOf(rows, compactRow.draw)...)
}

func (row compactRow) draw() fyne.CanvasObject {
	name := look.NewText(control.Clip(row.name, 24), look.Style{})
	note := look.Inset(0, 4, 0, 0, look.Middle(look.NewLine(row.note, look.Caption)))
	figure := look.Middle(look.NewText(row.figure, look.Caption))
	return look.Pad(-2, 0, look.Between(name, note, figure))
}

func (w *Window) drawSeenClients(tokens []control.Token) fyne.CanvasObject {
	tokens = inForce(tokens)
	slices.SortStableFunc(tokens, func(a, b control.Token) int { return b.LastSeen.Compare(a.LastSeen) })
	var rows []compactRow
	for _, token := range tokens {
		rows = append(rows, compactRow{name: token.Name, figure: lastSeen(token.LastSeen)})
	}
	if len(rows) == 0 {
		connect := primaryButton("Connect…", w.opener(clientsPage))
		return section("Clients", "", card(cardRow(nil, "None yet", "Connect one, and it can get to work.", connect)))
	}
	more := compactRow{name: fmt.Sprint(len(rows)-fewRows+1, " more")}
	return section("Clients", "", compactCard(rows, more))
}

var roles = map[control.Role]string{
	control.RoleServer:  "this app",
	control.RoleWorker:  "runs commands",
	control.RoleCommand: "an agent's command",
	control.RoleHelper:  "a tool's helper",
}

// processesByMiB rounds memory down to whole MiB, as it is shown. Otherwise every small change
// would redraw the window.
func (w *Window) processesByMiB(ctx context.Context) ([]control.Process, error) {
	processes, err := w.link.Client.Processes(ctx)
	for i := range processes {
		processes[i].MemoryBytes &^= 1<<20 - 1
	}
	return processes, err
}

func drawProcesses(processes []control.Process) fyne.CanvasObject {
	size := func(bytes uint64) string { return fmt.Sprint(humanize.Comma(int64(max(bytes>>20, 1))), " MiB") }
	var rows []compactRow
	var total, rest uint64
	for i, process := range processes {
		rows = append(rows, compactRow{
			name:   strings.TrimSuffix(process.Name, ".exe"),
			note:   joinDots(roles[process.Role], fmt.Sprint("pid ", process.PID)),
			figure: size(process.MemoryBytes),
		})
		total += process.MemoryBytes
		if i >= fewRows-1 {
			rest += process.MemoryBytes
		}
	}
	more := compactRow{name: fmt.Sprint(len(rows)-fewRows+1, " more"), figure: size(rest)}
	return section(joinDots("Processes", size(total)), "", compactCard(rows, more))
}
