//go:build !headless

package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
)

// Inset puts space at each side of content.
func Inset(top, left, bottom, right float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(top, bottom, left, right), content)
}

// Pad puts space above and below content, and at its sides.
func Pad(vertical, horizontal float32, content fyne.CanvasObject) *fyne.Container {
	return Inset(vertical, horizontal, vertical, horizontal, content)
}

// Column stacks objects with a gap between them.
func Column(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedVBoxLayout(gap), objects...)
}

// Row lines objects up with a gap between them, each centred in the height.
func Row(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	row := container.New(layout.NewCustomPaddedHBoxLayout(gap))
	for _, object := range objects {
		row.Add(container.NewCenter(object))
	}
	return row
}

// Middle centres content in the height, and gives it all the width.
func Middle(content fyne.CanvasObject) *fyne.Container {
	return Column(0, layout.NewSpacer(), content, layout.NewSpacer())
}

// Between gives middle the width that left and right, which may be nil, leave.
func Between(left, middle, right fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(nil, nil, left, right, middle)
}

// Under gives content the height that head leaves.
func Under(head fyne.CanvasObject, gap float32, content fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(Inset(0, 0, gap, 0, head), nil, nil, nil, content)
}

// Sized fixes the size of content.
func Sized(width, height float32, content fyne.CanvasObject) *fyne.Container {
	return container.NewGridWrap(fyne.NewSize(width, height), content)
}

// Wide fixes the width of content that does not wrap.
func Wide(width float32, content fyne.CanvasObject) *fyne.Container {
	return Sized(width, content.MinSize().Height, content)
}

// Shares puts objects side by side. Those that are visible share the width in
// proportion to their weights; without weights, evenly.
func Shares(gap float32, weights []float32, objects ...fyne.CanvasObject) *fyne.Container {
	for len(weights) < len(objects) {
		weights = append(weights, 1)
	}
	return container.New(shares{gap, weights}, objects...)
}

type shares struct {
	gap     float32
	weights []float32
}

func (s shares) MinSize(objects []fyne.CanvasObject) (least fyne.Size) {
	for _, object := range objects {
		if object.Visible() {
			least.Height = max(least.Height, object.MinSize().Height)
		}
	}
	return least
}

func (s shares) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var left, total float32
	free := size.Width + s.gap
	for i, object := range objects {
		if object.Visible() {
			total += s.weights[i]
			free -= s.gap
		}
	}
	for i, object := range objects {
		if object.Visible() {
			width := float32(int(free * s.weights[i] / total)) // whole points keep borders sharp
			free -= width
			total -= s.weights[i]
			object.Move(fyne.NewPos(left, 0))
			object.Resize(fyne.NewSize(width, size.Height))
			left += width + s.gap
		}
	}
}

// AtMost centres content across, and keeps it to a width.
func AtMost(width float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(atMost(width), content)
}

type atMost float32

func (atMost) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (a atMost) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	width := min(size.Width, float32(a))
	objects[0].Move(fyne.NewPos(float32(int(size.Width-width)/2), 0))
	objects[0].Resize(fyne.NewSize(width, size.Height))
}

// Fill replaces what a container holds.
func Fill(slot *fyne.Container, objects ...fyne.CanvasObject) {
	was := slot.MinSize().Height
	slot.Objects = objects
	slot.Refresh()
	// Fyne would leave a gap under a slot that has shrunk.
	if surface := fyne.CurrentApp().Driver().CanvasForObject(slot); surface != nil && slot.MinSize().Height != was {
		layOut(surface.Content())
	}
}

// layOut places objects anew. Refresh would also draw every text and icon again.
func layOut(object fyne.CanvasObject) {
	switch object := object.(type) {
	case *container.Scroll:
		object.Content.Resize(object.Content.MinSize().Max(object.Size()))
		layOut(object.Content)
		object.ScrollToOffset(object.Offset)
	case *fyne.Container:
		if object.Layout != nil {
			object.Layout.Layout(object.Objects, object.Size())
		}
		for _, child := range object.Objects {
			layOut(child)
		}
	}
}
