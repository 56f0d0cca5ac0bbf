package e2e

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const trayWatcher = "org.kde.StatusNotifierWatcher"

// trayOwner is the bus name of the one item in the panel's tray, or "".
func (d *desktop) trayOwner() string {
	var items []string
	err := d.bus.Object(trayWatcher, "/StatusNotifierWatcher").
		StoreProperty(trayWatcher+".RegisteredStatusNotifierItems", &items)
	if err != nil || len(items) != 1 {
		return ""
	}
	owner, _, _ := strings.Cut(items[0], "/")
	return owner
}

type menuNode struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

func (n menuNode) find(label string) (menuNode, bool) {
	if text, _ := n.Properties["label"].Value().(string); strings.HasPrefix(text, label) {
		return n, true
	}
	for _, variant := range n.Children {
		var child menuNode
		if variant.Store(&child) != nil {
			continue
		}
		if found, ok := child.find(label); ok {
			return found, true
		}
	}
	return menuNode{}, false
}

func (d *desktop) trayMenu() dbus.BusObject {
	owner := cmp.Or(d.trayOwner(), "org.example.Nobody")
	path := dbus.ObjectPath("/")
	// Until the item is there, calls to the menu fail, and are tried again. A call to no name would
	// cost the connection.
	_ = d.bus.Object(owner, "/StatusNotifierItem").StoreProperty("org.kde.StatusNotifierItem.Menu", &path)
	return d.bus.Object(owner, path)
}

// awaitMenuItem waits for a whole menu with an item whose label starts so.
func (d *desktop) awaitMenuItem(label string, enabled bool) (item menuNode) {
	d.t.Helper()
	eventually(d.t, "the tray menu has "+label, func() (found bool) {
		var revision uint32
		var menu menuNode
		layout := d.trayMenu().Call("com.canonical.dbusmenu.GetLayout", 0, int32(0), int32(-1), []string{})
		if layout.Store(&revision, &menu) != nil {
			return false
		}
		_, whole := menu.find("Quit")
		item, found = menu.find(label)
		return whole && found && (item.Properties["enabled"].Value() != false) == enabled
	})
	return item
}

func (d *desktop) awaitTrayStatus(status string) {
	d.t.Helper()
	d.awaitMenuItem("Deskhand: "+status, false)
}

// chooseInTray clicks an item of the tray menu, as the panel would.
func (d *desktop) chooseInTray(label string) {
	d.t.Helper()
	item := d.awaitMenuItem(label, true)
	// A menu that is rebuilt has new ids, and drops a click on an old one.
	eventually(d.t, "the menu stands still", func() bool {
		time.Sleep(150 * time.Millisecond)
		before := item
		item = d.awaitMenuItem(label, true)
		return item.ID == before.ID
	})
	err := d.trayMenu().Call("com.canonical.dbusmenu.Event", 0, item.ID, "clicked", dbus.MakeVariant(""), uint32(0)).Err
	if label != "Quit" { // the app may be gone before it replies
		must(d.t, err)
	}
}

// awaitNewTrayIcon waits for an icon that is none of those seen, and adds it.
func (d *desktop) awaitNewTrayIcon(seen *[]string) {
	d.t.Helper()
	eventually(d.t, "the tray icon changes", func() bool {
		var pixmaps []struct {
			Width, Height int32
			Pixels        []byte
		}
		err := d.bus.Object(d.trayOwner(), "/StatusNotifierItem").
			StoreProperty("org.kde.StatusNotifierItem.IconPixmap", &pixmaps)
		if err != nil || len(pixmaps) == 0 || len(pixmaps[0].Pixels) == 0 ||
			slices.Contains(*seen, string(pixmaps[0].Pixels)) {
			return false
		}
		*seen = append(*seen, string(pixmaps[0].Pixels))
		return true
	})
}
