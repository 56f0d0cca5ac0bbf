//go:build !headless

package tray

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/systray"
	"github.com/fyne-io/image/ico"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/native"
)

// RunWindowless shows the icon and its menu, which need no OpenGL, until ctx
// ends, the server goes or the user quits. They lead to the web panel.
func RunWindowless(ctx context.Context, client *control.Client) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	if !native.WatchTrayHost(ctx, func(bool) {}) {
		<-ctx.Done()
		return nil
	}
	work := make(chan func())
	queue := func(f func()) {
		select {
		case work <- f:
		case <-ctx.Done():
		}
	}
	l := &link.Link{Ctx: ctx, Client: client, Queue: queue}
	var problem, deleted []*fyne.MenuItem
	m := &menu{
		Link:   l,
		answer: l.OpenPanel,
		quit:   quit,
		stop: func() {
			l.Send("stop", func(ctx context.Context) error { return link.ErrorOf(client.Stop(ctx)) })
		},
		viewItems: func() []*fyne.MenuItem {
			return append(slices.Clip(deleted), menuItem("Open the web panel", true, l.OpenPanel))
		},
		extraItems: func() []*fyne.MenuItem { return problem },
	}
	l.Report = func(what string, err error) {
		fyne.LogError(what, err)
		problem = []*fyne.MenuItem{menuItem(menuLabel(what+": "+err.Error()), false, nil)}
		m.update()
	}
	followNotices(l, func(waiting []control.Notice) {
		deleted = nil
		for _, notice := range waiting {
			deleted = append(deleted, noticeMenu(l, notice))
		}
		m.update()
	})
	l.FollowStatus(func(control.Status) {
		problem = nil
		m.update()
	})

	gone := make(chan struct{})
	go func() {
		runtime.LockOSThread() // Windows sends the icon's messages to the thread that made it
		onReady := func() {
			l.Do(func() {
				m.tray = plainTray{l}
				systray.SetTitle("Deskhand")
				systray.SetTooltip("Deskhand")
				m.update()
			})
		}
		systray.Run(onReady, func() { close(gone) })
	}()
	ended := make(chan error, 1)
	go func() { ended <- l.Listen(l.OpenPanel) }()
	for {
		select {
		case f := <-work:
			f()
		case err := <-ended:
			systray.Quit()
			select {
			case <-gone:
			case <-time.After(time.Second): // if the icon never appeared, gone is never closed
			}
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
	}
}

// plainTray draws the icon and the menu without Fyne's driver, which needs a window for that.
type plainTray struct{ *link.Link }

func (p plainTray) SetSystemTrayIcon(icon fyne.Resource) {
	content := icon.Content()
	if runtime.GOOS == "windows" {
		variant, _ := p.Condition()
		var encoded bytes.Buffer
		_ = ico.Encode(&encoded, variant.Image(128)) // it writes to memory
		content = encoded.Bytes()
	}
	systray.SetIcon(content)
}

func (p plainTray) SetSystemTrayMenu(menu *fyne.Menu) {
	systray.ResetMenu()
	for _, item := range menu.Items {
		if item.IsSeparator {
			systray.AddSeparator()
			continue
		}
		added := systray.AddMenuItem(item.Label, "")
		p.wire(added, item)
		if item.ChildMenu != nil {
			for _, child := range item.ChildMenu.Items {
				p.wire(added.AddSubMenuItemCheckbox(child.Label, "", child.Checked), child)
			}
		}
	}
}

func (p plainTray) wire(added *systray.MenuItem, item *fyne.MenuItem) {
	if item.Disabled {
		added.Disable()
	}
	if item.Action != nil {
		go func() {
			for range added.ClickedCh {
				p.Do(item.Action)
			}
		}()
	}
}
