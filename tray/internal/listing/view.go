//go:build !headless

package listing

import (
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/tray/internal/glyph"
	"deskhand/tray/internal/look"
)

const (
	textSize  = 12
	rowHeight = 20
	margin    = 10
	inset     = 4 // keeps the rows off the card's rounded corners
)

var mono = fyne.TextStyle{Monospace: true}

// View scrolls through sections. It draws only the rows in sight, and says
// how many are still below.
type View struct {
	widget.BaseWidget
	sections []Section
	rows     []line
	width    float32 // that rows were wrapped for
	gutter   float32
	cell     float32 // the width of a letter
	plain    bool    // it does not say how many rows are below

	sheet  *fyne.Container
	scroll *container.Scroll
	below  *look.Text
	footer *look.Box
	frame  *fyne.Container
}

// NewView makes a View.
func NewView(sections ...Section) *View {
	v := &View{sections: sections}
	v.sheet = container.New(sheetLayout{v})
	v.scroll = container.NewVScroll(v.sheet)
	v.scroll.SetMinSize(fyne.NewSize(0, 2*rowHeight))
	v.scroll.OnScrolled = func(fyne.Position) { v.draw() }
	v.below = look.NewText("", look.Style{
		Colour: look.Caution,
		Size:   theme.SizeNameCaptionText,
		Bold:   true,
		Centre: true,
	})
	v.footer = look.Band(look.SoftCaution, look.Pad(3, margin, v.below))
	v.footer.Hide()
	v.frame = container.NewBorder(nil, v.footer, nil, nil, v.scroll)
	v.ExtendBaseWidget(v)
	return v
}

// NewPlainView makes a View for text that nobody is asked to approve, where a scroll bar says enough.
func NewPlainView(sections ...Section) *View {
	v := NewView(sections...)
	v.plain = true
	return v
}

// CreateRenderer implements fyne.Widget.
func (v *View) CreateRenderer() fyne.WidgetRenderer {
	return viewRenderer{widget.NewSimpleRenderer(look.Card(look.Pad(inset, inset, v.frame))), v}
}

// Set replaces the sections, and stays where it was scrolled to.
func (v *View) Set(sections ...Section) {
	v.sections = sections
	v.rewrap(v.width)
	v.Refresh()
}

// Follow is Set, but stays at the end if it was there.
func (v *View) Follow(sections ...Section) {
	atEnd := v.rowsBelow() == 0
	v.Set(sections...)
	if atEnd {
		v.ScrollKey(fyne.KeyEnd)
	}
}

// FullHeight is the height at which nothing needs scrolling, at this width.
func (v *View) FullHeight() float32 { return float32(len(v.rows))*rowHeight + 2*inset }

// ScrollKey scrolls if key is an arrow or a page key, and says whether it was.
func (v *View) ScrollKey(key fyne.KeyName) bool {
	all := float32(len(v.rows)) * rowHeight
	page := v.scroll.Size().Height
	step, ok := map[fyne.KeyName]float32{
		fyne.KeyUp: -rowHeight, fyne.KeyPageUp: rowHeight - page, fyne.KeyHome: -all,
		fyne.KeyDown: rowHeight, fyne.KeyPageDown: page - rowHeight, fyne.KeyEnd: all,
	}[key]
	if ok {
		v.scroll.Offset.Y = max(min(v.scroll.Offset.Y+step, all-page), 0)
		v.scroll.Refresh()
		v.draw()
	}
	return ok
}

func (v *View) rewrap(width float32) {
	highest := 0
	for _, section := range v.sections {
		for _, line := range section.lines {
			highest = max(highest, line.number)
		}
	}
	const sample = 100 // one letter's measure is rounded
	cell := fyne.MeasureText(strings.Repeat("m", sample), textSize, mono).Width / sample
	v.width = width
	v.cell = cell
	v.gutter = margin + cell*float32(max(len(strconv.Itoa(highest)), 2))
	// Hinting at a fractional scale makes text a little wider than it measures.
	v.rows = wrap(v.sections, max((width-v.gutter-2*margin)/cell*0.98, 20))
}

func (v *View) rowsBelow() int {
	const slack = 4 // a row with only its margin out of sight has been seen
	bottom := v.scroll.Offset.Y + v.scroll.Size().Height
	seen := max(int((bottom+slack)/rowHeight), 0)
	return max(len(v.rows)-seen, 0)
}

// linesBelow counts a wrapped line once, like the headings do, even if it
// starts in sight.
func (v *View) linesBelow() int {
	below := v.rowsBelow()
	count := min(below, 1)
	for _, row := range v.rows[len(v.rows)-below+count:] {
		if row.number != continued && row.tone != heading {
			count++
		}
	}
	return count
}

// Each row in sight has a background, its marks, a number and a text.
const objectsPerRow = 4

func (v *View) draw() {
	// A layout that is short of room hands out negative heights.
	first := min(max(int(v.scroll.Offset.Y/rowHeight), 0), len(v.rows))
	count := min(max(int(v.scroll.Size().Height/rowHeight), 0)+2, len(v.rows)-first)
	for len(v.sheet.Objects) < count*objectsPerRow {
		v.sheet.Objects = append(v.sheet.Objects,
			&canvas.Rectangle{}, &fyne.Container{}, &canvas.Text{}, &canvas.Text{})
	}
	v.sheet.Objects = v.sheet.Objects[:count*objectsPerRow]
	for i := range count {
		objects := v.sheet.Objects[i*objectsPerRow:]
		v.drawRow(first+i, objects[0].(*canvas.Rectangle), objects[2].(*canvas.Text), objects[3].(*canvas.Text))
		v.drawMarks(first+i, objects[1].(*fyne.Container))
	}
	if below := v.linesBelow(); below > 0 {
		v.below.SetText(look.Count(below, "more line") + " below")
		v.footer.SetFill(look.SoftCaution)
	} else {
		v.below.SetText(" ")
		v.footer.SetFill(look.Clear)
	}
	canvas.Refresh(v.sheet)
}

var tones = map[tone]struct{ ink, fill fyne.ThemeColorName }{
	plain:   {look.Ink, look.Clear},
	added:   {look.AddedInk, look.SoftGood},
	removed: {look.RemovedInk, look.SoftBad},
	marker:  {look.Muted, look.Clear},
	warning: {look.Caution, look.SoftCaution},
	alarm:   {look.Bad, look.SoftBad},
	heading: {look.Muted, look.Chrome},
}

func (v *View) drawRow(index int, back *canvas.Rectangle, number, text *canvas.Text) {
	row := v.rows[index]
	top := float32(index) * rowHeight
	place := func(object fyne.CanvasObject, left, width float32) {
		object.Move(fyne.NewPos(left, top))
		object.Resize(fyne.NewSize(width, rowHeight))
		object.Refresh()
	}
	back.FillColor = theme.Color(tones[row.tone].fill)
	place(back, 0, v.width)

	number.Text = ""
	number.Color = theme.Color(theme.ColorNameDisabled)
	number.TextSize, number.TextStyle, number.Alignment = textSize-1, mono, fyne.TextAlignTrailing
	if row.number > 0 {
		number.Text = strconv.Itoa(row.number)
	} else if row.number == continued {
		number.Text = "↳"
	}
	place(number, 0, v.gutter)

	text.Text = row.text
	text.Color = theme.Color(tones[row.tone].ink)
	text.TextSize, text.TextStyle = textSize, mono
	left := v.gutter + margin
	if row.tone == heading {
		// Content never has this font or starts in the gutter, so it cannot pass for a heading.
		text.TextSize, text.TextStyle, left = textSize-0.5, fyne.TextStyle{Bold: true}, margin
	}
	place(text, left, v.width-left)
	if row.tone != heading {
		// The font's deepened descent lifts its letters above the middle.
		number.Move(number.Position().AddXY(0, 1))
		text.Move(text.Position().AddXY(0, 1))
	}
}

var markFills = map[tone]fyne.ThemeColorName{added: look.AddedMark, removed: look.RemovedMark}

// drawMarks puts a patch behind each changed word of a row.
func (v *View) drawMarks(index int, marks *fyne.Container) {
	row := v.rows[index]
	widthOf := func(text string) (width float32) {
		for _, r := range text {
			width += glyph.Cells(r) * v.cell
		}
		return width
	}
	for len(marks.Objects) < len(row.marks) {
		marks.Objects = append(marks.Objects, &canvas.Rectangle{CornerRadius: 3})
	}
	marks.Objects = marks.Objects[:len(row.marks)]
	for i, mark := range row.marks {
		patch := marks.Objects[i].(*canvas.Rectangle)
		patch.FillColor = theme.Color(markFills[row.tone])
		patch.Move(fyne.NewPos(v.gutter+margin+widthOf(row.text[:mark.start])-1, 1))
		patch.Resize(fyne.NewSize(widthOf(row.text[mark.start:mark.end])+2, rowHeight-2))
	}
	marks.Move(fyne.NewPos(0, float32(index)*rowHeight))
	marks.Resize(fyne.NewSize(v.width, rowHeight))
	marks.Refresh()
}

type viewRenderer struct {
	fyne.WidgetRenderer
	view *View
}

func (r viewRenderer) Layout(size fyne.Size) {
	v := r.view
	if width := size.Width - 2*inset; width != v.width {
		v.rewrap(width)
	}
	v.footer.Hidden = v.plain || v.FullHeight() <= size.Height+1
	r.WidgetRenderer.Layout(size)
	v.frame.Refresh()
	v.draw()
}

// MinSize leaves the footer out, or showing it would change the size that it depends on.
func (r viewRenderer) MinSize() fyne.Size { return fyne.NewSize(200, 2*rowHeight+2*inset) }

func (r viewRenderer) Refresh() {
	r.WidgetRenderer.Refresh()
	r.Layout(r.view.Size())
}

// sheetLayout makes the sheet as tall as all the rows. draw places them.
type sheetLayout struct{ view *View }

func (sheetLayout) Layout([]fyne.CanvasObject, fyne.Size) {}

func (l sheetLayout) MinSize([]fyne.CanvasObject) fyne.Size {
	return fyne.NewSize(0, float32(len(l.view.rows))*rowHeight)
}
