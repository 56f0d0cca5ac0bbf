package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	_ "image/jpeg" // a screenshot of noise is one
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// accessibleDesktop lets GTK's apps show their controls.
func accessibleDesktop(t *testing.T) *desktop {
	d := bareDesktop(t)
	d.env = append(slices.DeleteFunc(d.env, func(entry string) bool { return entry == "NO_AT_BRIDGE=1" }),
		"LC_ALL=C.UTF-8", "GSETTINGS_BACKEND=memory")
	return d.withBus()
}

// pilot is a client that uses the desktop tools.
type pilot struct{ caller }

func (in *install) pilot(name string, tokenFlags ...string) pilot {
	create := append([]string{"token", "create", "--name", name}, tokenFlags...)
	return pilot{in.connect(query[control.Token](in, create...).Secret)}
}

// sight is a desktop tool's reply.
type sight struct {
	reply
	Data struct {
		Window        string
		ScreenshotID  string `json:"screenshot_id"`
		ApprovalID    string `json:"approval_id"`
		Scale         float64
		Origin        image.Point
		PID, Typed    int
		Minimized     bool
		Bounds        struct{ X, Y, Width, Height int }
		Width, Height int
	}
	Warnings   []string
	head, text string
	picture    []byte
}

func (p pilot) send(tool string, arguments args) (got sight) {
	result, err := p.session.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		got.failure = err.Error()
		return got
	}
	got.head = result.Content[0].(*mcp.TextContent).Text
	for _, block := range result.Content[1:] {
		switch block := block.(type) {
		case *mcp.TextContent:
			got.text += block.Text + "\n"
		case *mcp.ImageContent:
			got.picture = block.Data
		}
	}
	if err := json.Unmarshal([]byte(got.head), &got); err != nil {
		got.failure = err.Error()
	}
	return got
}

// begin makes a call in the background.
func (p pilot) begin(tool string, arguments args) func() sight {
	done := make(chan sight, 1)
	go func() { done <- p.send(tool, arguments) }()
	return func() sight { return <-done }
}

func (p pilot) do(tool string, arguments args) sight {
	p.t.Helper()
	got := p.send(tool, arguments)
	if !got.OK {
		p.t.Fatalf("%s %v: %s%s\n%s", tool, arguments, got.failure, got.head, got.text)
	}
	return got
}

func (p pilot) refused(code fault.Code, saying, tool string, arguments args) sight {
	p.t.Helper()
	got := p.send(tool, arguments)
	if got.OK || len(got.Errors) == 0 || got.Errors[0].Code != code ||
		!strings.Contains(got.Errors[0].Message, saying) {
		p.t.Fatalf("%s %v: want %s saying %q, got %s%s", tool, arguments, code, saying, got.failure, got.head)
	}
	return got
}

// await waits for a control, and gives its ref.
func (p pilot) await(window, role, name string) string {
	p.t.Helper()
	found := p.do("ui_wait_for_element", args{
		"window":   window,
		"role":     role,
		"name":     name,
		"state":    "enabled",
		"wait_sec": 40,
	})
	return regexp.MustCompile(`\[(e\d+)\]`).FindStringSubmatch(found.text)[1]
}

// awaitText waits until a window's outline holds a text.
func (p pilot) awaitText(window, text string) {
	p.t.Helper()
	var last sight
	defer func() {
		if p.t.Failed() {
			p.t.Log(last.head, "\n", last.text)
		}
	}()
	eventually(p.t, "the outline holds "+text, func() bool {
		last = p.send("ui_snapshot", args{"window": window})
		return strings.Contains(last.text, text)
	})
}

// launch starts an app that ends with the display.
func (p pilot) launch(app string) sight {
	p.t.Helper()
	return p.do("launch_app", args{"app": app})
}

func (s sight) wantText(t *testing.T, parts ...string) sight {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s.head+s.text, part) {
			t.Fatalf("want %q in:\n%s\n%s", part, s.head, s.text)
		}
	}
	return s
}

func (s sight) decode(t *testing.T) image.Image {
	t.Helper()
	picture, _, err := image.Decode(bytes.NewReader(s.picture))
	must(t, err)
	return picture
}

func colourAt(picture image.Image, at image.Point) color.RGBA {
	return color.RGBAModel.Convert(picture.At(at.X, at.Y)).(color.RGBA)
}

// pane is a plain window of the test's own, which notes the buttons and keys that reach it.
type pane struct {
	x  *xgb.Conn
	id xproto.Window

	mu     sync.Mutex
	events []string
}

// openPane opens one of a class, filled with a colour given as 0xRRGGBB.
func (d *desktop) openPane(title, class string, at image.Rectangle, colour uint32) *pane {
	x, err := xgb.NewConnDisplay(d.variable("DISPLAY"))
	must(d.t, err)
	d.t.Cleanup(x.Close)
	p := &pane{x: x}
	p.id, err = xproto.NewWindowId(x)
	must(d.t, err)
	xproto.CreateWindow(x, 0, p.id, d.root, int16(at.Min.X), int16(at.Min.Y), uint16(at.Dx()), uint16(at.Dy()), 0,
		xproto.WindowClassInputOutput, 0,
		xproto.CwBackPixel|xproto.CwEventMask, []uint32{
			colour, xproto.EventMaskButtonPress | xproto.EventMaskButtonRelease | xproto.EventMaskKeyPress,
		})
	set := func(name string, kind xproto.Atom, format byte, value []byte) {
		xproto.ChangeProperty(x, xproto.PropModeReplace, p.id, d.atom(name), kind, format,
			uint32(len(value)*8/int(format)), value)
	}
	set("_NET_WM_NAME", d.atom("UTF8_STRING"), 8, []byte(title))
	set("WM_CLASS", xproto.AtomString, 8, []byte(class+"\x00"+class+"\x00"))
	const placedByUser = 1
	set("WM_NORMAL_HINTS", xproto.AtomWmSizeHints, 32, append([]byte{placedByUser}, make([]byte, 71)...))
	must(d.t, xproto.MapWindowChecked(x, p.id).Check())
	d.awaitWindow(title)
	go p.listen()
	return p
}

func (d *desktop) variable(name string) string {
	for _, entry := range slices.Backward(d.env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (p *pane) listen() {
	at := func(x, y int16) string { return " " + strconv.Itoa(int(x)) + "," + strconv.Itoa(int(y)) }
	for {
		event, err := p.x.WaitForEvent()
		if event == nil && err == nil {
			return
		}
		p.mu.Lock()
		switch event := event.(type) {
		case xproto.ButtonPressEvent:
			p.events = append(p.events, "down"+strconv.Itoa(int(event.Detail))+at(event.RootX, event.RootY))
		case xproto.ButtonReleaseEvent:
			p.events = append(p.events, "up"+strconv.Itoa(int(event.Detail))+at(event.RootX, event.RootY))
		case xproto.KeyPressEvent:
			p.events = append(p.events, "key")
		}
		p.mu.Unlock()
	}
}

func (p *pane) heard() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.events)
}

// want waits for exactly these events, and forgets them.
func (p *pane) want(t *testing.T, events ...string) {
	t.Helper()
	eventually(t, "the pane has had its events", func() bool { return len(p.heard()) >= len(events) })
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(p.events, events) {
		t.Fatalf("the pane got %q, want %q", p.events, events)
	}
	p.events = nil
}

func (d *desktop) wantNothingHeld() {
	d.t.Helper()
	keys, err := xproto.QueryKeymap(d.x).Reply()
	must(d.t, err)
	pointer, err := xproto.QueryPointer(d.x, d.root).Reply()
	must(d.t, err)
	if slices.Max(keys.Keys) != 0 || pointer.Mask&(xproto.ButtonMask1|xproto.ButtonMask2|xproto.ButtonMask3) != 0 {
		d.t.Fatalf("keys %v or buttons %#x are held down", keys.Keys, pointer.Mask)
	}
}
