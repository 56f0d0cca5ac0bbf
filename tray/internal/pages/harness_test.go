//go:build !headless

package pages

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/testenv"
	"deskhand/server/worker"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

func TestMain(m *testing.M) {
	worker.Enter()
	testenv.IsolateGit()
	os.Exit(m.Run())
}

// user works the window of a real server, on Fyne's software driver, by what they read.
type user struct {
	window          *Window
	link            *link.Link
	tb              testing.TB
	home, workspace string
	work            chan func()
}

var must = testenv.Must

// newUser has a folder called shop, which is not yet a workspace.
func newUser(tb testing.TB) *user {
	home, err := filepath.EvalSymlinks(tb.TempDir())
	must(tb, err)
	for _, name := range []string{
		"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR",
	} {
		tb.Setenv(name, home)
	}
	u := &user{tb: tb, home: home, workspace: filepath.Join(home, "shop"), work: make(chan func(), 1<<12)}
	must(tb, os.Mkdir(u.workspace, 0o755))
	running, err := server.New(tb.Context(), filepath.Join(home, "state"), server.Options{
		Flags: server.Flags{Listen: "127.0.0.1:0", PanelListen: "127.0.0.1:0"}, Private: true, GUI: true,
	})
	must(tb, err)
	tb.Cleanup(func() { must(tb, running.Close()) })
	must(tb, running.Start(tb.Context()))
	u.link = &link.Link{Ctx: tb.Context(), Client: running.Client(), Queue: func(f func()) { u.work <- f }}
	app := test.NewTempApp(tb)
	app.Settings().SetTheme(look.Theme())
	u.window = New(app, u.link, Host{
		HasTray:   func() bool { return true },
		Uncertain: func() []control.Uncertain { return nil },
	})
	u.link.Report = u.window.Report
	u.link.FollowStatus(u.window.StatusChanged)
	go func() { _ = u.link.Listen(u.window.Show) }() // it ends with the test
	u.await("the first start opens the window", func() bool { return u.window.visible })
	u.window.frame.Resize(fyne.NewSize(1060, 1000)) // so that nothing needs scrolling to
	return u
}

// trusting opens the folder, and lets commands run unasked.
func (u *user) trusting() *user {
	must(u.tb, link.ErrorOf(u.link.Client.AddWorkspace(u.link.Ctx, control.Workspace{Path: u.workspace})))
	must(u.tb, link.ErrorOf(u.link.Client.SetMode(u.link.Ctx, control.ModeTrust)))
	// Paths are shortened by the workspaces that the window knows of.
	u.await("the window knows the workspace", func() bool { return len(u.link.Status.Workspaces) > 0 })
	return u
}

func (u *user) await(what string, holds func() bool) {
	u.tb.Helper()
	for deadline := time.Now().Add(time.Minute); len(u.work) > 0 || !holds(); {
		select {
		case f := <-u.work:
			f()
		case <-time.After(20 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			u.tb.Fatalf("gave up waiting until %s; the window says %q", what, u.reads())
		}
	}
}

// inSight lists the objects of a type that the window shows, or its modal if one is open.
func inSight[T fyne.CanvasObject](u *user) (found []T, places []fyne.Position) {
	var walk func(fyne.CanvasObject, fyne.Position)
	walk = func(object fyne.CanvasObject, at fyne.Position) {
		at = at.Add(object.Position())
		if !object.Visible() {
			return
		}
		if match, ok := object.(T); ok {
			found = append(found, match)
			places = append(places, at)
		}
		var children []fyne.CanvasObject
		switch object := object.(type) {
		case *fyne.Container:
			children = object.Objects
		case fyne.Widget:
			children = test.WidgetRenderer(object).Objects()
		}
		for _, child := range children {
			walk(child, at)
		}
	}
	if top := u.window.frame.Canvas().Overlays().Top(); top != nil {
		walk(top, fyne.Position{})
	} else {
		walk(u.window.frame.Content(), fyne.Position{})
	}
	return found, places
}

func (u *user) reads() string {
	var words []string
	texts, _ := inSight[*canvas.Text](u)
	for _, text := range texts {
		words = append(words, strings.TrimSpace(text.Text))
	}
	return strings.Join(words, " ")
}

func (u *user) sees(words string) {
	u.tb.Helper()
	u.await("it says "+words, func() bool { return strings.Contains(u.reads(), words) })
}

// place is where the first text that is exactly label is drawn.
func (u *user) place(label string) (at fyne.Position) {
	u.tb.Helper()
	u.await("it shows "+label, func() bool {
		u.window.frame.Content().Refresh() // the real driver lays out before each frame
		texts, places := inSight[*canvas.Text](u)
		for i, text := range texts {
			if text.Text == label {
				at = places[i].AddXY(text.Size().Width/2, text.Size().Height/2)
				return true
			}
		}
		return false
	})
	return at
}

func (u *user) press(label string) {
	u.tb.Helper()
	u.tap(u.place(label))
}

func (u *user) tap(at fyne.Position) { test.TapCanvas(u.window.frame.Canvas(), at) }

// enter types into the field that has this placeholder or text, and presses Enter.
func (u *user) enter(known, text string) {
	u.tb.Helper()
	u.await("there is a field "+known, func() bool {
		fields, _ := inSight[*look.Field](u)
		for _, field := range fields {
			if strings.HasPrefix(field.PlaceHolder+field.Text, known) {
				field.SetText(text)
				field.TypedKey(&fyne.KeyEvent{Name: fyne.KeyReturn})
				return true
			}
		}
		return false
	})
}

// call runs a tool, and says whether that went well.
func (u *user) call(tool string, args map[string]string) bool {
	u.tb.Helper()
	encoded, err := json.Marshal(args)
	must(u.tb, err)
	reply, err := u.link.Client.Call(u.link.Ctx, control.Call{Tool: tool, Args: encoded})
	must(u.tb, err)
	return reply.OK
}

func (u *user) write(name, content string) bool {
	return u.call("write_file", map[string]string{
		"path":    filepath.Join(u.workspace, name),
		"content": content,
		"mode":    "overwrite",
	})
}

// read is empty for a file that is not there.
func (u *user) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.workspace, name))
	return string(content)
}

func get[T any](u *user, fetch func(*control.Client, context.Context) (T, error)) T {
	u.tb.Helper()
	value, err := fetch(u.link.Client, u.link.Ctx)
	must(u.tb, err)
	return value
}
