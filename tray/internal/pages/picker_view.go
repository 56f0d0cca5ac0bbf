//go:build !headless

package pages

import (
	"cmp"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// pickerView draws a picker.
type pickerView struct {
	picker *picker
	lines  []pickerLine
	// untouched counts the listed changes that the shown plan leaves.
	untouched int

	every     *widget.Check
	outcome   *look.Text
	list      lineList
	drawNotes func([]string)
	confirm   *button
	content   *fyne.Container
}

// pickerLine is a file, or a remark under one.
type pickerLine struct {
	listLine
	path string
}

func newPickerView(p *picker) *pickerView {
	v := &pickerView{
		picker:  p,
		every:   widget.NewCheck("", p.tickAll),
		outcome: look.NewText("", look.Style{Bold: true, Wrap: true}),
		confirm: primaryButton(p.verb, p.confirm),
	}
	v.list = newLineList(lineStyle{height: 20, hasTicks: true, leadWidth: 76},
		func() int { return len(v.lines) },
		func(index int) listLine { return v.lines[index].listLine },
		func(index int) { p.toggle(v.lines[index].path) })
	every := look.Middle(tickColumn(v.every, 32))
	heading := look.Column(0, look.Between(every, look.Middle(v.outcome), nil), widget.NewSeparator())

	const padding = 8
	notes := look.Column(4)
	padded := look.Pad(padding, 12, notes)
	notice := look.Notice(look.Caution, container.NewVScroll(padded))
	notesHeight := func(room fyne.Size) float32 {
		padded.Resize(room) // wrapped text knows its height only once it has its width
		return padded.MinSize().Height
	}
	v.content = look.Above(notice, listCard(look.Under(heading, 0, v.list.List)), 0.34, padding, notesHeight)
	v.drawNotes = onChange(func(texts []string) {
		notice.Hidden = len(texts) == 0
		notes.Objects = rowsOf(texts, noteRow)
		v.content.Refresh()
	})
	return v
}

// dialogHeight grows with what there is to show.
func (v *pickerView) dialogHeight() float32 {
	const frame, least, most = 220, 440, 560
	rows := len(v.lines) + 2*len(v.notes())
	return min(max(frame+float32(rows)*v.list.rowHeight, least), most)
}

func noteRow(text string) fyne.CanvasObject {
	return look.Fact(theme.InfoIcon(), look.Caution, look.NewText(control.Clip(text, maxTextLength), look.Body))
}

func (v *pickerView) draw() {
	p := v.picker
	count := p.picked.countTicked()
	v.every.Checked = count > 0 && count == len(p.picked)
	v.every.Partial = count > 0 && count < len(p.picked)
	setEnabled(v.every, len(p.picked) > 0)
	v.every.Refresh()
	switch {
	case p.isSent:
		v.outcome.SetText("Working…")
	case p.isPlanning:
		v.outcome.SetText("Planning…")
	default:
		v.outcome.SetText("This will " + control.UndoOutcome(p.shown.files) + ".")
	}
	setEnabled(v.confirm, p.canConfirm())
	v.drawNotes(v.notes())
	v.setLines()
	v.list.Refresh()
}

func (v *pickerView) notes() (texts []string) {
	const most = 30 // each is a widget
	p := v.picker
	texts = slices.Clone(p.shown.notes)
	for _, line := range p.offer.irreversible {
		texts = append(texts, "No rewind takes this back. "+line)
	}
	if len(texts) > most {
		texts = append(texts[:most], "And "+look.Count(len(texts)-most, "more note")+".")
	}
	for i, text := range texts {
		texts[i] = p.window.withShortPaths(text)
	}
	return texts
}

// setLines lists the offer, with what the shown plan does to each file. A plan may also have
// more, such as a folder that the ticked files leave empty.
func (v *pickerView) setLines() {
	p := v.picker
	planned := map[string][]control.ChangedFile{}
	for _, file := range p.shown.files {
		planned[file.Path] = append(planned[file.Path], file)
	}
	v.lines, v.untouched = nil, 0
	takeFor := func(path string) (file control.ChangedFile, found bool) {
		if len(planned[path]) == 0 {
			return control.ChangedFile{Undo: control.UndoLeaves}, false
		}
		file = planned[path][0]
		planned[path] = planned[path][1:]
		return file, true
	}
	for _, offered := range slices.SortedStableFunc(slices.Values(p.offer.files), byAttention) {
		file, _ := takeFor(offered.Path)
		v.addFile(offered, file)
	}
	for _, other := range p.shown.files {
		if file, isNew := takeFor(other.Path); isNew {
			v.addFile(file, file)
		}
	}
}

// byAttention puts first what the user must not overlook among thousands of files.
func byAttention(a, b control.ChangedFile) int {
	rank := func(file control.ChangedFile) int {
		return slices.Index([]bool{isBlocked(file), file.Left != "", file.Repository, file.Merged, true}, true)
	}
	return cmp.Compare(rank(a), rank(b))
}

var actionColours = map[control.UndoAction]fyne.ThemeColorName{
	control.UndoDeletes:   look.Bad,
	control.UndoRestores:  look.Good,
	control.UndoMovesBack: look.Accent,
}

func (v *pickerView) addFile(offered, planned control.ChangedFile) {
	p := v.picker
	line := listLine{
		lead:       string(planned.Undo),
		leadColour: actionColours[planned.Undo],
		text:       p.window.shortPath(offered.Path, p.folders),
		isPath:     true,
	}
	if on, canBePicked := p.picked[offered.Path]; on {
		line.tick = ticked
	} else if canBePicked {
		line.tick = unticked
	}
	switch {
	case offered.Repository:
		line.text = "Git in " + p.window.shortPath(filepath.Dir(offered.Path), nil)
	case offered.Folder:
		line.text += separator
	}
	if planned.Merged {
		line.tail, line.tailColour = "merged: later edits stay", look.Accent
	}
	if planned.Undo == control.UndoLeaves {
		v.untouched++
	}
	v.lines = append(v.lines, pickerLine{line, offered.Path})

	remark := func(text string, colour fyne.ThemeColorName) {
		v.lines = append(v.lines, pickerLine{listLine{text: text, colour: colour}, offered.Path})
	}
	if isBlocked(offered) {
		remark(control.Capital(offered.Why), look.Bad)
	} else if why := cmp.Or(planned.Why, offered.Why); why != "" {
		remark(control.Capital(why), look.Caution)
	}
	if planned.Undo == control.UndoMovesBack {
		move := listLine{text: p.window.withShortPaths(planned.UndoLine), isPath: true, colour: look.Muted}
		v.lines = append(v.lines, pickerLine{move, offered.Path})
	}
	details := planned.Details
	if planned.Undo == control.UndoLeaves { // so that the rows below do not jump when it is unticked
		details = offered.Details
	}
	for _, detail := range details {
		remark(control.Capital(detail), look.Muted)
	}
}
