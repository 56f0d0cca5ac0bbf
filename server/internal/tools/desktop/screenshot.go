package desktop

import (
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/document/picture"
	"deskhand/server/internal/state/store"
)

// keptShots is how many of a client's screenshot ids stay good.
const keptShots = 64

// shot is what maps a picture's pixels back to the screen.
type shot struct {
	id   string
	area image.Rectangle
	sent image.Point
	// window is set if the picture is of one.
	window *system.Window
}

type point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

type box struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width" min:"1" max:"65535"`
	Height int `json:"height" min:"1" max:"65535"`
}

func boxOf(r image.Rectangle) box { return box{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

func (b box) rectangle() image.Rectangle { return image.Rect(b.X, b.Y, b.X+b.Width, b.Y+b.Height) }

type screenshotArgs struct {
	Display *int   `json:"display,omitempty" min:"0" desc:"1, the default, is the main one. 0 is all."`
	Window  string `json:"window,omitempty" desc:"An id such as w123, or part of a title."`
	Region  *box   `json:"region,omitempty" desc:"In screen pixels. A small one comes at full size."`
}

type screenshotData struct {
	ScreenshotID string  `json:"screenshot_id"`
	Scale        float64 `json:"scale"`
	Origin       point   `json:"origin"`
	Width        int     `json:"width"`
	Height       int     `json:"height"`
	// Displays are given if there are several.
	Displays []box `json:"displays,omitempty"`
}

func (ts *toolset) screenshotTool() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "desktop_screenshot",
		Risk: control.Read,
		Core: true,
		Description: "Takes a picture of a display, a window or a region. Pass its screenshot_id to mouse_click to " +
			"click in the picture's own pixels. To read text or find a control, ui_snapshot costs less.",
		Keywords: "capture screen picture image monitor see look",
		Uses: "what is on my screen, monitor or display right now; look at what I see; take a screenshot, " +
			"picture or capture of the desktop or a window",
	}, ts.planScreenshot)
}

func (ts *toolset) planScreenshot(_ context.Context, call tool.Call, args screenshotArgs) (*tool.Plan, error) {
	displays, err := ts.desktop.Displays()
	if err != nil {
		return nil, err
	}
	var whole image.Rectangle
	for _, display := range displays {
		whole = whole.Union(display)
	}
	s := shot{area: displays[0]}
	what := "the main display"
	plan := &tool.Plan{Effects: []tool.Effect{seeScreen}}
	switch {
	case args.Window != "":
		window, err := ts.window(call, args.Window, "")
		if err != nil {
			return nil, err
		}
		if window.Hidden {
			return nil, fault.Errorf(fault.Conflict, "the window is minimized").
				WithHint("Bring it up with ui_manage_window and the action focus.")
		}
		s.area = window.Bounds
		s.window = &window
		what = "a window of " + window.App.Name()
		plan = planRead("", window, nil)
	case args.Display != nil && *args.Display > len(displays):
		return nil, fault.Errorf(fault.NotFound, "there is no display %d; there are %d", *args.Display, len(displays))
	case args.Display != nil && *args.Display > 0:
		s.area = displays[*args.Display-1]
		what = fmt.Sprint("display ", *args.Display)
	case args.Display != nil || args.Region != nil:
		s.area = whole
		what = "the screen"
	}
	if args.Region != nil {
		s.area = s.area.Intersect(args.Region.rectangle())
		what = "part of " + what
	}
	s.area = s.area.Intersect(whole)
	if s.area.Empty() {
		return nil, fault.Errorf(fault.InvalidArgument, "that lies outside %s; the displays cover %v",
			strings.TrimPrefix(what, "part of "), displays)
	}
	plan.Summary = "Take a picture of " + what
	plan.Run = func(context.Context, string) (*tool.Result, error) { return ts.capture(call, s, what, displays) }
	return plan, nil
}

func (ts *toolset) capture(call tool.Call, s shot, what string, displays []image.Rectangle) (*tool.Result, error) {
	var only *system.App
	if s.window != nil {
		only = &s.window.App
	}
	pixels, greyed, err := ts.desktop.Capture(s.area, only)
	if err != nil {
		return nil, err
	}
	fitted, err := picture.FitPixels(pixels)
	if err != nil {
		return nil, err
	}
	s.id = store.NewID("shot")
	s.sent = fitted.Sent
	remembered := ts.memoryOf(call)
	ts.mu.Lock()
	remembered.shots = append(remembered.shots[max(0, len(remembered.shots)-keptShots+1):], s)
	ts.mu.Unlock()

	data := screenshotData{
		ScreenshotID: s.id,
		Scale:        math.Round(fitted.Scale*1e4) / 1e4,
		Origin:       point{s.area.Min.X, s.area.Min.Y},
		Width:        s.sent.X,
		Height:       s.sent.Y,
	}
	if len(displays) > 1 {
		for _, display := range displays {
			data.Displays = append(data.Displays, boxOf(display))
		}
	}
	result := &tool.Result{
		Summary: fmt.Sprintf("Took a picture of %s, %d by %d pixels", what, s.area.Dx(), s.area.Dy()),
		Data:    data,
		Images:  []control.Image{control.Image(fitted.Image)},
	}
	if greyed && only != nil {
		result.Warnings = []string{
			"What other windows cover is grey. ui_manage_window can bring this one to the front.",
		}
	} else if greyed {
		result.Warnings = []string{"Deskhand's own windows are grey."}
	}
	return result, nil
}

// onScreen gives the screen pixel that a point stands for.
func (ts *toolset) onScreen(call tool.Call, at AtPoint) (image.Point, error) {
	given := image.Pt(at.X, at.Y)
	if at.ScreenshotID == "" {
		return given, nil
	}
	remembered := ts.memoryOf(call)
	ts.mu.Lock()
	shots := remembered.shots
	ts.mu.Unlock()
	i := slices.IndexFunc(shots, func(s shot) bool { return s.id == at.ScreenshotID })
	if i < 0 {
		return given, fault.Errorf(fault.NotFound, "there is no screenshot %.40q", at.ScreenshotID).
			WithHint("Take a new one; the last %d are kept.", keptShots)
	}
	s := shots[i]
	if !given.In(image.Rectangle{Max: s.sent}) {
		return given, fault.Errorf(fault.InvalidArgument, "%d,%d is outside that picture, which is %d by %d pixels",
			at.X, at.Y, s.sent.X, s.sent.Y)
	}
	if s.window != nil {
		windows, err := ts.desktop.Windows()
		if err != nil {
			return given, err
		}
		if now, _ := windows.ByID(s.window.ID); now.Bounds != s.window.Bounds || now.Hidden {
			return given, fault.Errorf(fault.StaleFile, "the window has moved or closed since that picture").
				WithHint("Take a new one.")
		}
	}
	return s.toScreen(given), nil
}

// toScreen maps a pixel to the middle of those that it was made from.
func (s shot) toScreen(pixel image.Point) image.Point {
	x := (2*pixel.X + 1) * s.area.Dx() / (2 * s.sent.X)
	y := (2*pixel.Y + 1) * s.area.Dy() / (2 * s.sent.Y)
	return s.area.Min.Add(image.Pt(x, y))
}
