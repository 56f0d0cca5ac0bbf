package desktop

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"
	"time"

	"deskhand/desktop"
	"deskhand/desktop/outline"
	"deskhand/desktop/system"
	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// controlNameTimeout is how long a pop-up waits for the name of the control under the pointer.
const controlNameTimeout = 6 * time.Second

// AtPoint is the arguments that name a point.
type AtPoint struct {
	X            int    `json:"x"`
	Y            int    `json:"y"`
	ScreenshotID string `json:"screenshot_id,omitempty" desc:"Makes the coordinates those of that picture. Without it they are screen pixels."`
}

// WithButton is the argument that names a button.
type WithButton struct {
	Button system.Button `json:"button,omitempty" enum:"left,right,middle"`
}

type clickArgs struct {
	AtPoint
	WithButton
	Clicks int `json:"clicks,omitempty" min:"1" max:"3"`
}

type dragArgs struct {
	AtPoint
	ToX int `json:"to_x"`
	ToY int `json:"to_y"`
	WithButton
}

type scrollArgs struct {
	AtPoint
	Direction string `json:"direction" enum:"up,down,left,right"`
	Amount    int    `json:"amount,omitempty" min:"1" max:"100" desc:"Notches of the wheel. Default 3."`
}

func (ts *toolset) mouseTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name:        "mouse_click",
			Risk:        control.Destructive,
			Core:        true,
			Description: "Clicks a point of the desktop. Where ui_snapshot shows the control, ui_invoke is surer.",
			Keywords:    "press tap double right button pointer coordinates",
			Uses: "click, double-click, right-click at these coordinates, this position, spot, pixel or icon " +
				"on the screen; context menu",
		}, ts.planClick),
		tool.New(tool.Spec{
			Name: "mouse_move",
			Risk: control.Destructive,
			Description: "Moves the pointer to a point of the desktop without clicking. Choose it to show a tooltip " +
				"or a menu that opens on hover.",
			Keywords: "hover pointer cursor tooltip",
			Uses: "move, put, position, park the mouse, cursor or pointer at a spot, corner or out of the " +
				"way; hover on the screen without clicking",
		}, ts.planMove),
		tool.New(tool.Spec{
			Name: "mouse_drag",
			Risk: control.Destructive,
			Description: "Presses a button at x,y, moves to to_x,to_y and lets go. Choose it to drag and drop, to " +
				"select or to draw.",
			Keywords: "drop select draw slide pointer",
			Uses: "drag and drop an icon, slider, handle or selection from here to there; hold the mouse " +
				"button down; draw a line",
		}, ts.planDrag),
		tool.New(tool.Spec{
			Name: "mouse_scroll",
			Risk: control.Destructive,
			Description: "Turns the wheel over a point of the desktop. Choose it to bring more of a list or a page " +
				"into view.",
			Keywords: "wheel page up down",
			Uses: "scroll down, up or sideways, further, to the bottom or top of a window, list or document; " +
				"mouse wheel",
		}, ts.planScroll),
	}
}

// spot is a point of the screen with what lies there.
type spot struct {
	image.Point
	window system.Window
	// control is empty if it is unknown, or if nobody will be asked.
	control string
}

func (ts *toolset) locate(ctx context.Context, call tool.Call, at AtPoint) (s spot, err error) {
	if err := ts.mayDrive(call); err != nil {
		return s, err
	}
	if s.Point, err = ts.onScreen(call, at); err != nil {
		return s, err
	}
	pin, asked := call.Pinned()
	if pin != "" {
		s.window, err = ts.window(call, "", "")
	} else {
		s.window, err = ts.desktop.WindowAt(s.Point)
		if err == nil {
			err = call.Observe(seeEffect(s.window))
		}
	}
	if err == nil && desktop.HasControls && (asked || call.WouldAsk(inputEffect(s.window))) {
		ctx, cancel := context.WithTimeout(ctx, controlNameTimeout)
		defer cancel()
		if root, err := ts.desktop.Read(ctx, s.window); err == nil {
			controls := outline.Outline{Root: root}
			if element := controls.At(s.Point); element != nil {
				s.control = outline.Label(element)
			}
		}
	}
	return s, err
}

func (s spot) String() string {
	if s.control == "" {
		return fmt.Sprintf("%d,%d in %s", s.X, s.Y, s.window.App.Name())
	}
	return fmt.Sprintf("the %s at %d,%d in %s", s.control, s.X, s.Y, s.window.App.Name())
}

// planPointer plans what the pointer does at a spot. The summaries name the spot after verb and past.
func (ts *toolset) planPointer(call tool.Call, s spot, verb, past string, send func(*desktop.Driver) error) *tool.Plan {
	plan := planInput(verb+" "+s.String(), s.window, fmt.Sprint(s.Point, s.window.Bounds, s.control))
	plan.Run = ts.drive(call, s.window, past+" "+s.String(), func(driver *desktop.Driver, data *inputData) error {
		data.X = &s.X
		data.Y = &s.Y
		return send(driver)
	})
	return plan
}

func (ts *toolset) planClick(ctx context.Context, call tool.Call, args clickArgs) (*tool.Plan, error) {
	s, err := ts.locate(ctx, call, args.AtPoint)
	if err != nil {
		return nil, err
	}
	button := cmp.Or(args.Button, system.Left)
	clicks := max(args.Clicks, 1)
	countPrefix := []string{"", "double-", "triple-"}[clicks-1]
	buttonPrefix := map[system.Button]string{system.Right: "right-", system.Middle: "middle-"}[button]
	verb := control.Capital(countPrefix + buttonPrefix + "click")
	return ts.planPointer(call, s, verb, verb+"ed", func(driver *desktop.Driver) error {
		return driver.Click(s.Point, button, clicks)
	}), nil
}

func (ts *toolset) planMove(ctx context.Context, call tool.Call, args AtPoint) (*tool.Plan, error) {
	s, err := ts.locate(ctx, call, args)
	if err != nil {
		return nil, err
	}
	return ts.planPointer(call, s, "Move the pointer to", "Moved the pointer to", func(driver *desktop.Driver) error {
		return driver.Move(s.Point)
	}), nil
}

var directions = map[string]image.Point{"up": {0, -1}, "down": {0, 1}, "left": {-1, 0}, "right": {1, 0}}

func (ts *toolset) planScroll(ctx context.Context, call tool.Call, args scrollArgs) (*tool.Plan, error) {
	s, err := ts.locate(ctx, call, args.AtPoint)
	if err != nil {
		return nil, err
	}
	amount := cmp.Or(args.Amount, 3)
	by := directions[args.Direction].Mul(amount)
	how := fmt.Sprintf(" %s by %d over", args.Direction, amount)
	return ts.planPointer(call, s, "Scroll"+how, "Scrolled"+how, func(driver *desktop.Driver) error {
		return driver.Scroll(s.Point, by.X, by.Y)
	}), nil
}

func (ts *toolset) planDrag(ctx context.Context, call tool.Call, args dragArgs) (*tool.Plan, error) {
	from, err := ts.locate(ctx, call, args.AtPoint)
	if err != nil {
		return nil, err
	}
	var to spot
	to.Point, err = ts.onScreen(call, AtPoint{X: args.ToX, Y: args.ToY, ScreenshotID: args.ScreenshotID})
	if err != nil {
		return nil, err
	}
	if to.window, err = ts.dropTarget(call, to.Point); err != nil {
		return nil, err
	}
	if err := call.Observe(seeEffect(to.window)); err != nil {
		return nil, err
	}
	how := " to " + to.String() + " from"
	plan := ts.planPointer(call, from, "Drag"+how, "Dragged"+how, func(driver *desktop.Driver) error {
		return driver.Drag(from.Point, to.Point, to.window, cmp.Or(args.Button, system.Left))
	})
	plan.Effects = append(plan.Effects, inputEffect(to.window))
	plan.Pin += " " + idOf(to.window)
	return plan, nil
}

// dropTarget is the window at a point. After a pop-up, which may cover that point,
// it is the window whose id was put at the end of the pin.
func (ts *toolset) dropTarget(call tool.Call, point image.Point) (system.Window, error) {
	pin, _ := call.Pinned()
	if pin == "" {
		return ts.desktop.WindowAt(point)
	}
	windows, err := ts.desktop.Windows()
	if err != nil {
		return system.Window{}, err
	}
	return choose(call, windows, pin[strings.LastIndexByte(pin, ' ')+1:])
}
