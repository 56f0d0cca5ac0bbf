//go:build !headless

package tray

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
	"deskhand/tray/internal/look"
)

// absence is what happened since the user was last here.
type absence struct {
	since time.Time
	control.ActivitySummary
}

func newOverview(u *ui) *page {
	health := container.NewStack()
	away := container.NewStack()
	latest := container.NewStack()
	clients := container.NewStack()
	processes := container.NewStack()
	var since atomic.Pointer[time.Time]
	refreshAway := follow(u.link, func(ctx context.Context) (absence, error) {
		from := *since.Load()
		summary, err := u.client.ActivitySummary(ctx, control.ActivityFilter{Since: from})
		return absence{from, summary}, err
	}, showing(away, u.drawAway))
	drawHealth := showing(health, u.drawHealth)
	return &page{
		subtitle: "How Deskhand is doing, and what agents have been up to.",
		content:  sheet(health, away, look.Shares(gap, []float32{4, 3}, latest, look.Column(16, clients, processes))),
		tick:     3 * time.Second, // counting at each event would keep a busy database busier
		events:   []control.Event{control.EventClients},
		refresh: all(
			func() { since.Store(new(u.window.awaySince)) }, refreshAway,
			follow(u.link, func(ctx context.Context) ([]control.Activity, error) {
				return u.client.Activity(ctx, control.ActivityFilter{Limit: 5})
			}, showing(latest, u.drawLatest)),
			watch(u.link, (*control.Client).Tokens, showing(clients, u.drawSeenClients)),
			follow(u.link, u.processesByMiB, showing(processes, drawProcesses))),
		draw: func() {
			status := u.status
			status.RunningCalls = 0 // it is not shown, and changes with every call
			drawHealth(status)
		},
	}
}

func (u *ui) drawAway(away absence) fyne.CanvasObject {
	tile := func(count int, label string, alarm fyne.ThemeColorName, kind callKind) fyne.CanvasObject {
		if count == 0 {
			alarm = look.Muted
		}
		figure := look.NewLine(humanize.Comma(int64(count)), look.Style{
			Size:   theme.SizeNameHeadingText,
			Bold:   true,
			Colour: alarm,
		})
		return look.Pressable(look.Card(look.Pad(10, 14, look.Column(0, figure, look.NewLine(label, look.Caption)))),
			func() {
				u.window.open(activityPage)
				u.window.activity.narrow(kind, away.since)
			})
	}
	return section("While you were away", "Since "+minute(away.since)+". Choose a figure to see its calls.",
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

func (u *ui) drawLatest(calls []control.Activity) fyne.CanvasObject {
	return section("Latest calls", "",
		cardOr("None yet. They appear here as a client works.",
			rowsOf(calls, func(call control.Activity) fyne.CanvasObject {
				record := u.callRecord(call)
				row := newRecordRow()
				record.undo = nil
				row.set(record)
				return look.Pad(-9, -12, look.Pressable(row, func() {
					u.window.open(activityPage)
					u.window.activity.call.show(call)
				}))
			})...))
}

// fewRows is how many of a list the Overview shows.
const fewRows = 8

// brief is a card of one-line rows: a name, a note, and a figure at the right.
func brief(rows [][3]string, more [3]string) fyne.CanvasObject {
	if len(rows) > fewRows {
		rows = append(rows[:fewRows-1], more)
	}
	return card(rowsOf(rows, func(row [3]string) fyne.CanvasObject {
		name := control.Clip(row[0], 24)
		return look.Pad(-2, 0, look.Between(look.NewText(name, look.Style{}),
			look.Inset(0, 4, 0, 0, look.Middle(look.NewLine(row[1], look.Caption))),
			look.Middle(look.NewText(row[2], look.Caption))))
	})...)
}

func (u *ui) drawSeenClients(tokens []control.Token) fyne.CanvasObject {
	tokens = inForce(tokens)
	slices.SortStableFunc(tokens, func(a, b control.Token) int { return b.LastSeen.Compare(a.LastSeen) })
	var rows [][3]string
	for _, token := range tokens {
		rows = append(rows, [3]string{token.Name, "", lastSeen(token.LastSeen)})
	}
	if len(rows) == 0 {
		return section("Clients", "",
			card(entry(nil, "None yet", "Connect one, and it can get to work.",
				primary("Connect…", u.window.opener(clientsPage)))))
	}
	return section("Clients", "", brief(rows, [3]string{fmt.Sprint(len(rows)-fewRows+1, " more")}))
}

var roles = map[control.Role]string{
	control.RoleServer:  "this app",
	control.RoleWorker:  "runs commands",
	control.RoleCommand: "an agent's command",
	control.RoleHelper:  "a tool's helper",
}

// processesByMiB drops what is not shown, for which the window would be painted anew.
func (u *ui) processesByMiB(ctx context.Context) ([]control.Process, error) {
	processes, err := u.client.Processes(ctx)
	for i := range processes {
		processes[i].MemoryBytes &^= 1<<20 - 1
	}
	return processes, err
}

func drawProcesses(processes []control.Process) fyne.CanvasObject {
	size := func(bytes uint64) string { return fmt.Sprint(humanize.Comma(int64(max(bytes>>20, 1))), " MiB") }
	var rows [][3]string
	var total, rest uint64
	for i, process := range processes {
		rows = append(rows, [3]string{
			strings.TrimSuffix(process.Name, ".exe"), dotted(roles[process.Role], fmt.Sprint("pid ", process.PID)),
			size(process.MemoryBytes),
		})
		total += process.MemoryBytes
		if i >= fewRows-1 {
			rest += process.MemoryBytes
		}
	}
	return section(dotted("Processes", size(total)), "",
		brief(rows, [3]string{fmt.Sprint(len(rows)-fewRows+1, " more"), "", size(rest)}))
}
