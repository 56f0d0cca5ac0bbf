//go:build !headless

package tray

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// menu is the tray's icon and menu.
type menu struct {
	ui   *ui
	tray desktop.App // nil where there is no tray
	// native is changed in place: once the tray is ready, Fyne draws again the
	// menu that it was given first.
	native fyne.Menu
	// What the tray has now. Setting the menu rebuilds it, under the user's
	// pointer if it is open, so it is set only when it differs.
	variant assets.Variant
	outline string
}

func (m *menu) install() {
	m.tray, _ = m.ui.app.(desktop.App)
	m.update()
}

func (m *menu) update() {
	if m.tray == nil {
		return
	}
	variant, headline := m.ui.condition()
	items := m.items(headline)
	if outline := outline(items); outline != m.outline {
		m.outline, m.native.Items = outline, items
		m.tray.SetSystemTrayMenu(&m.native)
	}
	if variant != m.variant {
		m.variant = variant
		m.tray.SetSystemTrayIcon(icon(variant))
	}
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
func (u *ui) condition() (assets.Variant, string) {
	switch status := u.status; {
	case u.failure != nil, failedToStart(status):
		return assets.Unhealthy, "Could not start"
	case status.State == "":
		return assets.Stopped, "Starting"
	case len(u.approvals.queue) > 0:
		return assets.Waiting, "Waiting for you"
	case status.State == control.StateStopped:
		return assets.Stopped, "Stopped"
	case status.Health.Level != control.Healthy:
		return assets.Unhealthy, "Needs attention"
	}
	return assets.Running, "Running"
}

func (m *menu) items(headline string) []*fyne.MenuItem {
	u := m.ui
	item := func(label string, enabled bool, action func()) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, Disabled: !enabled, Action: action}
	}
	submenu := func(label string, items ...*fyne.MenuItem) *fyne.MenuItem {
		return &fyne.MenuItem{Label: label, ChildMenu: fyne.NewMenu("", items...)}
	}
	separator := fyne.NewMenuItemSeparator()
	status := item("Deskhand: "+headline, false, nil)
	open := item("Open Deskhand", true, u.raise)
	quit := &fyne.MenuItem{Label: "Quit", IsQuit: true, Action: u.quit}
	if u.status.State == "" {
		return []*fyne.MenuItem{status, separator, open, quit}
	}

	items := []*fyne.MenuItem{status, separator}
	if waiting := len(u.approvals.queue); waiting > 0 {
		items = append(items, item("Answer "+look.Count(waiting, "waiting request")+"…", true, u.approvals.window.Raise))
	} else {
		items = append(items, item("No waiting requests", false, nil))
	}
	if uncertain := len(u.recovery.uncertain); uncertain > 0 {
		items = append(items, item("Review "+look.Count(uncertain, "uncertain operation")+"…", true, u.recovery.review))
	}
	var modeItems []*fyne.MenuItem
	for _, mode := range control.Modes {
		modeItems = append(modeItems, &fyne.MenuItem{Label: modeLabel(mode), Checked: mode == u.status.Mode, Action: func() { u.setMode(mode) }})
	}
	running := u.status.State == control.StateRunning
	return append(items,
		open, separator,
		item("Start", !running, u.start),
		item("Stop", running, u.stop),
		item("Restart", running, u.restart),
		separator,
		submenu("Mode", modeItems...),
		item("Add workspace…", true, u.addWorkspace),
		submenu("Copy client config",
			item("For a client that takes a URL", running, func() { u.copyConfig(control.HTTP) }),
			item("For a client that starts a command", true, func() { u.copyConfig(control.Stdio) })),
		separator, quit)
}
