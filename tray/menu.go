//go:build !headless

package tray

import (
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/systray"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// shelf is what draws the icon and the menu.
type shelf interface {
	SetSystemTrayMenu(*fyne.Menu)
	SetSystemTrayIcon(fyne.Resource)
}

// menu is the tray's icon, tooltip and menu.
type menu struct {
	*link
	shelf shelf // nil where there is no tray
	// These do what depends on whether there are windows.
	answer, stop, quit func()
	// views and extras are the items before and after those of the server.
	views, extras func() []*fyne.MenuItem

	// native is changed in place: once the tray is ready, Fyne draws again the
	// menu that it was given first.
	native fyne.Menu
	// What the tray has now. Setting the menu rebuilds it, under the user's
	// pointer if it is open, so it is set only when it differs.
	variant assets.Variant
	outline string
}

func (m *menu) update() {
	if m.shelf == nil {
		return
	}
	variant, headline := m.condition()
	if variant == assets.Driving {
		headline = driving(m.status.Input)
	}
	headline = control.Clip("Deskhand: "+control.Visible(headline), 100)
	items := m.items(headline)
	if outline := outline(items); outline != m.outline {
		if m.outline != "" { // the first menu makes the icon
			systray.SetTooltip(headline)
		}
		m.outline, m.native.Items = outline, items
		m.shelf.SetSystemTrayMenu(&m.native)
	}
	if variant != m.variant {
		m.variant = variant
		m.shelf.SetSystemTrayIcon(icon(variant))
	}
}

func icon(variant assets.Variant) fyne.Resource {
	return fyne.NewStaticResource(variant.Name+".png", variant.PNG(128))
}

func outline(items []*fyne.MenuItem) string {
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintln(&out, item.Label, item.Disabled, item.Checked)
		if item.ChildMenu != nil {
			out.WriteString(outline(item.ChildMenu.Items))
		}
	}
	return out.String()
}

// condition is the state of the app, as an icon and in a few words.
func (l *link) condition() (assets.Variant, string) {
	switch status := l.status; {
	case l.failure != nil, failedToStart(status):
		return assets.Unhealthy, "Could not start"
	case status.State == "":
		return assets.Stopped, "Starting"
	case status.WaitingApprovals > 0:
		return assets.Waiting, "Waiting for you"
	case status.State == control.StateStopped:
		return assets.Stopped, "Stopped"
	case status.Input.Driver != "" && !status.Input.Stopped:
		return assets.Driving, "An agent is driving"
	case status.Health.Level != control.Healthy:
		return assets.Unhealthy, "Needs attention"
	case status.Input.Stopped:
		return assets.Running, "Input is stopped"
	}
	return assets.Running, "Running"
}

func failedToStart(status control.Status) bool {
	return status.State == control.StateStopped && status.Health.Level == control.Unhealthy
}

func driving(input control.Input) string { return input.Driver + " is using the mouse and keyboard" }

func item(label string, enabled bool, action func()) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, Disabled: !enabled, Action: action}
}

func submenu(label string, items ...*fyne.MenuItem) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, ChildMenu: fyne.NewMenu("", items...)}
}

func (m *menu) items(headline string) []*fyne.MenuItem {
	separator := fyne.NewMenuItemSeparator()
	head := []*fyne.MenuItem{item(headline, false, nil), separator}
	foot := []*fyne.MenuItem{separator, {Label: "Quit", IsQuit: true, Action: m.quit}}
	if m.status.State == "" {
		return slices.Concat(head, m.views(), foot)
	}
	switch input := m.status.Input; {
	case input.Stopped:
		head = append(head, item("Resume input", true, m.resumeInput))
	case input.Driver != "":
		head = append(head, item(strings.TrimSuffix("Stop input ("+input.Hotkey+")", " ()"), true, m.stopInput))
	}
	if waiting := m.status.WaitingApprovals; waiting > 0 {
		head = append(head, item("Answer "+look.Count(waiting, "waiting request")+"…", true, m.answer))
	} else {
		head = append(head, item("No waiting requests", false, nil))
	}
	var modeItems []*fyne.MenuItem
	for _, mode := range control.Modes {
		label := modes[mode].name + ": " + modes[mode].meaning
		modeItems = append(modeItems, &fyne.MenuItem{
			Label:   label,
			Checked: mode == m.status.Mode,
			Action:  func() { m.setMode(mode) },
		})
	}
	running := m.status.State == control.StateRunning
	return slices.Concat(head, m.views(), []*fyne.MenuItem{
		separator, item("Start", !running, m.start), item("Stop", running, m.stop), item("Restart", running, m.restart),
		separator, submenu("Mode", modeItems...),
	}, m.extras(), foot)
}
