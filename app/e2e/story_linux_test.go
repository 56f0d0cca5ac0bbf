package e2e

import (
	"cmp"
	"image"
	"image/color"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jezek/xgb/xproto"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// story is the main job, from a first edit to Quit.
type story struct {
	desktop *desktop
	install *install
	connect func(name string) *agent
	choose  func(trayItem string)
	// rejoins says that the same client works on after Stop and Start.
	rejoins bool
}

func (s story) tell(t *testing.T) {
	d, in := s.desktop, s.install
	in.write("notes.txt", "colour: red\n")
	app := in.start()
	agent := s.connect("agent")
	file := args{"path": in.path("notes.txt")}

	agent.call("replace_exact", args{"path": in.path("notes.txt"), "old": "red", "new": "blue"}).wantOK(t)
	in.wantFile("notes.txt", "colour: blue\n")
	if d.window(popupWindow) != 0 {
		t.Fatal("an edit in a workspace raised the pop-up")
	}

	deleting := agent.begin("delete_file", file)
	d.clickDeny()
	deleting().wantError(t, fault.Denied)
	in.wantFile("notes.txt", "colour: blue\n")

	deleting = agent.begin("delete_file", file)
	d.clickAllow()
	deleted := deleting().wantOK(t)
	in.wantFile("notes.txt", absent)

	agent.call("undo_operation", args{"operation_id": deleted.Data.OperationID}).wantOK(t)
	in.wantFile("notes.txt", "colour: blue\n")

	endpoint, err := url.Parse(query[control.Status](in, "status").MCPURL)
	must(t, err)
	s.choose("Stop")
	in.awaitState(control.StateStopped)
	if conn, err := net.Dial("tcp", endpoint.Host); err == nil {
		conn.Close()
		t.Fatal("the port is open after Stop")
	}
	if agent.call("read_file", file).OK {
		t.Fatal("a call ran after Stop")
	}

	s.choose("Start")
	in.awaitState(control.StateRunning)
	if !s.rejoins {
		agent = s.connect("second")
	}
	agent.call("read_file", file).wantOK(t)

	s.choose("Quit")
	app.wantExit(t, 0)
}

func TestStoryOverHTTP(t *testing.T) {
	d := newDesktop(t)
	in := d.install()
	story{desktop: d, install: in, connect: in.agentOverHTTP, choose: d.chooseInTray}.tell(t)
}

func TestStoryOverStdio(t *testing.T) {
	d := newDesktop(t)
	in := d.install()
	story{desktop: d, install: in, connect: in.agentOverStdio, choose: d.chooseInTray, rejoins: true}.tell(t)
}

func TestStoryUnderWine(t *testing.T) {
	program := os.Getenv("DESKHAND_TEST_WINE_BINARY")
	if program == "" {
		t.Skip("`make test-windows` runs this")
	}
	t.Run("HTTP", func(t *testing.T) {
		d := newDesktop(t)
		in := d.installUnderWine(program)
		story{desktop: d, install: in, connect: in.agentOverHTTP, choose: d.chooseInWineTray}.tell(t)
	})
	t.Run("stdio", func(t *testing.T) {
		d := newDesktop(t)
		in := d.installUnderWine(program)
		story{desktop: d, install: in, connect: in.agentOverStdio, choose: d.chooseInWineTray, rejoins: true}.tell(t)
	})
}

func TestIconWithoutOpenGLUnderWine(t *testing.T) {
	program := os.Getenv("DESKHAND_TEST_WINE_BINARY")
	if program == "" {
		t.Skip("`make test-windows` runs this")
	}
	d := bareDesktop(t, "-extension", "GLX").withBus().withPanel()
	in := d.installUnderWine(program)
	app := in.start()
	if status := query[control.Status](in, "status"); status.GUI || !status.Icon {
		t.Fatalf("the status is %+v", status)
	}
	d.chooseInWineMenu("Stop", 55)
	in.awaitState(control.StateStopped)
	d.chooseInWineMenu("Start", 45)
	in.awaitState(control.StateRunning)
	d.chooseInWineMenu("Quit", 94)
	app.wantExit(t, 0)
}

func (d *desktop) installUnderWine(program string) *install {
	t := d.t
	wine, err := filepath.Abs("../../.ci/wine")
	must(t, err)
	drive := func(path string) string { return "Z:" + strings.ReplaceAll(path, "/", `\`) }
	prefix := "WINEPREFIX=" + filepath.Join(t.TempDir(), "prefix")
	// Wine's own services start with its first program, and must not inherit the pipes of a later one.
	// The desktop has a home of its own, and Wine is installed under the real one.
	tools := cmp.Or(os.Getenv("DESKHAND_DEV"), filepath.Join(os.Getenv("HOME"), ".cache", "deskhand-dev"))
	d.env = append(d.env, prefix, "DESKHAND_DEV="+tools)
	for _, step := range [][]string{{"--wineserver", "--persistent"}, {"cmd", "/c", "exit"}} {
		must(t, d.command(wine, step...).Run())
	}
	in := installOf(t, []string{wine, program}, drive, d.env)
	in.onFailure = d.saveScreen
	t.Cleanup(func() {
		_ = d.command(wine, "--wineserver", "--kill").Run() // it fails if nothing runs
		must(t, d.command(wine, "--wineserver", "--wait").Run())
	})
	return in
}

// chooseInWineTray uses the real menu: Wine docks the icon in the panel, and
// draws the menu itself.
func (d *desktop) chooseInWineTray(label string) {
	d.chooseInWineMenu(label, map[string]int{"Start": 39, "Stop": 46, "Quit": 96}[label])
}

func (d *desktop) chooseInWineMenu(label string, percentDown int) {
	panel := func(screen image.Rectangle) image.Rectangle {
		screen.Max.Y = 28
		return screen
	}
	colour := isBlue
	if label == "Start" {
		colour = isStoppedGrey
	}
	d.press(d.awaitSpot("the tray has the icon", d.root, panel, colour), "3")
	menu := d.awaitMenuWindow()
	d.click(menu.Min.Add(image.Pt(menu.Dx()/2, menu.Dy()*percentDown/100)))
}

func isStoppedGrey(c color.RGBA) bool { return c == color.RGBA{R: 0x7B, G: 0x81, B: 0x90, A: 0xFF} }

// awaitMenuWindow waits for a tall window that the window manager does not manage.
func (d *desktop) awaitMenuWindow() (menu image.Rectangle) {
	eventually(d.t, "the menu is open", func() bool {
		tree, err := xproto.QueryTree(d.x, d.root).Reply()
		must(d.t, err)
		return slices.ContainsFunc(tree.Children, func(window xproto.Window) bool {
			state, err := xproto.GetWindowAttributes(d.x, window).Reply()
			if err != nil || !state.OverrideRedirect || state.MapState != xproto.MapStateViewable {
				return false
			}
			menu = d.capture(window).Rect
			return menu.Dy() > 100
		})
	})
	return menu
}
