//go:build !headless

package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// The icons that Fyne lacks.
var (
	Shield   = svgIcon("shield", `M12 2 L20 5 V11.5 C20 16.3 16.8 20.4 12 22 C7.2 20.4 4 16.3 4 11.5 V5 Z M7.4 12 L10.8 15.4 L16.8 9.4 L15.4 8 L10.8 12.6 L8.8 10.6 Z`)
	Terminal = svgIcon("terminal", `M4 4 H20 Q22 4 22 6 V18 Q22 20 20 20 H4 Q2 20 2 18 V6 Q2 4 4 4 Z `+
		`M5.5 9.4 L8.1 12 L5.5 14.6 L6.9 16 L10.9 12 L6.9 8 Z M12 14 V16 H18 V14 Z`)
	Checklist = svgIcon("checklist", `M2 7.4 L3.4 6 L5.5 8.1 L9.6 4 L11 5.4 L5.5 10.9 Z M13 6.5 H22 V8.5 H13 Z `+
		`M2 16.4 L3.4 15 L5.5 17.1 L9.6 13 L11 14.4 L5.5 19.9 Z M13 15.5 H22 V17.5 H13 Z`)
	Plug = svgIcon("plug",
		`M8 2 H10 V7 H14 V2 H16 V7 H19 V12 C19 15 16.5 17.4 13.5 18 V22 H10.5 V18 C7.5 17.4 5 15 5 12 V7 H8 Z`)
)

func svgIcon(name, path string) fyne.Resource {
	const head = `<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24" viewBox="0 0 24 24">`
	return fyne.NewStaticResource(name+".svg", []byte(head+`<path d="`+path+`"/></svg>`))
}

// Icon is an icon in a colour, size points square.
func Icon(icon fyne.Resource, colour fyne.ThemeColorName, size float32) *fyne.Container {
	return Sized(size, size, widget.NewIcon(theme.NewColoredResource(icon, colour)))
}

// Emblem is an icon on a spot of its own colour, as Pill takes them.
func Emblem(icon fyne.Resource, colour fyne.ThemeColorName, size float32) fyne.CanvasObject {
	return Patch(soft[colour], Pad(size/4, size/4, Icon(icon, colour, size/2)))
}
