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
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// systemTray is what draws the icon and the menu.
type systemTray interface {
	SetSystemTrayMenu(*fyne.Menu)
	SetSystemTrayIcon(fyne.Resource)
}

// menu is the tray's icon, tooltip and menu.
type menu struct {
	*link.Link
	tray systemTray // nil where there is no tray
	// These do what depends on whether there are windows.
	answer, stop, quit func()
	// viewItems come before Start and Stop, and extraItems after them.
	viewItems, extraItems func() []*fyne.MenuItem

	// native is changed in place, because Fyne redraws the first menu that it was given
	// once the tray is ready.
	native fyne.Menu
	// What the tray has now. Setting the menu rebuilds it, under the user's
	// pointer if it is open, so it is set only when it differs.
	variant     assets.Variant
	fingerprint string
}

func (m *menu) update() {
	if m.tray == nil {
		return
	}
	variant, headline := m.Condition()
	if variant == assets.Driving {
		headline = wording.Driving(m.Status.Input)
	}
	headline = menuLabel("Deskhand: " + headline)
	items := m.items(headline)
	if current := fingerprint(items); current != m.fingerprint {
		if m.fingerprint != "" { // the first menu makes the icon
			systray.SetTooltip(headline)
		}
		m.fingerprint = current
		m.native.Items = items
		m.tray.SetSystemTrayMenu(&m.native)
	}
	if variant != m.variant {
		m.variant = variant
		m.tray.SetSystemTrayIcon(icon(variant))
	}
}

func icon(variant assets.Variant) fyne.Resource {
	return fyne.NewStaticResource(variant.Name+".png", variant.PNG(128))
}

// fingerprint is a text that differs whenever two menus look different.
func fingerprint(items []*fyne.MenuItem) string {
	var out strings.Builder
	for _, item := range items {
		fmt.Fprintln(&out, item.Label, item.Disabled, item.Checked)
		if item.ChildMenu != nil {
			out.WriteString(fingerprint(item.ChildMenu.Items))
		}
	}
	return out.String()
}

// menuLabel makes untrusted text fit for a menu.
func menuLabel(text string) string { return control.Clip(control.Visible(text), 100) }

func menuItem(label string, enabled bool, action func()) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, Disabled: !enabled, Action: action}
}

func submenu(label string, items ...*fyne.MenuItem) *fyne.MenuItem {
	return &fyne.MenuItem{Label: label, ChildMenu: fyne.NewMenu("", items...)}
}

func (m *menu) items(headline string) []*fyne.MenuItem {
	separator := fyne.NewMenuItemSeparator()
	head := []*fyne.MenuItem{menuItem(headline, false, nil), separator}
	foot := []*fyne.MenuItem{separator, {Label: "Quit", IsQuit: true, Action: m.quit}}
	if m.Status.State == "" {
		return slices.Concat(head, m.viewItems(), foot)
	}
	input := m.Status.Input
	switch {
	case input.Stopped:
		head = append(head, menuItem("Resume input", true, m.ResumeInput))
	case input.Driver != "":
		label := "Stop input"
		if input.Hotkey != "" {
			label += " (" + input.Hotkey + ")"
		}
		head = append(head, menuItem(label, true, m.StopInput))
	}
	if waiting := m.Status.WaitingApprovals; waiting > 0 {
		head = append(head, menuItem("Answer "+look.Count(waiting, "waiting request")+"…", true, m.answer))
	} else {
		head = append(head, menuItem("No waiting requests", false, nil))
	}
	var modeItems []*fyne.MenuItem
	for _, mode := range control.Modes {
		label := wording.Modes[mode].Name + ": " + wording.Modes[mode].Meaning
		modeItems = append(modeItems, &fyne.MenuItem{
			Label:   label,
			Checked: mode == m.Status.Mode,
			Action:  func() { m.SetMode(mode) },
		})
	}
	running := m.Status.State == control.StateRunning
	serverItems := []*fyne.MenuItem{
		separator,
		menuItem("Start", !running, m.Start),
		menuItem("Stop", running, m.stop),
		menuItem("Restart", running, m.Restart),
		separator,
		submenu("Mode", modeItems...),
	}
	return slices.Concat(head, m.viewItems(), serverItems, m.extraItems(), foot)
}
