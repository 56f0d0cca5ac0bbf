//go:build !headless

package pages

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// modal is a question over the window, about something that the user began there.
type modal struct {
	popup   *widget.PopUp
	problem *fyne.Container
	size    fyne.Size
}

// openModal shows a dialog of at least this height. body may be nil. A button with closeLabel,
// which closes it, comes before the others.
func (w *Window) openModal(
	title, explanation string,
	body fyne.CanvasObject,
	height float32,
	closeLabel string,
	buttons ...fyne.CanvasObject,
) {
	w.closeModal()
	title = control.Clip(title, 120)
	surface := w.frame.Canvas()
	m := &modal{
		problem: look.Column(0),
		size:    fyne.NewSize(600, height).Min(surface.Size().SubtractWidthHeight(40, 40)),
	}
	heading := look.Column(4, look.NewText(title, look.Title), look.NewText(explanation, look.Aside))
	head := look.Inset(0, 0, 8, 0, heading)
	buttons = append([]fyne.CanvasObject{secondaryButton(closeLabel, w.closeModal)}, buttons...)
	buttonBar := look.Between(nil, look.Row(0), look.Row(8, buttons...))
	foot := look.Inset(8, 0, 0, 0, look.Column(8, m.problem, buttonBar))
	content := container.NewBorder(head, foot, nil, nil)
	if body != nil {
		content.Add(body)
	}
	m.popup = widget.NewModalPopUp(look.Pad(14, 16, content), surface)
	w.modal = m
	m.popup.Show()
	m.fit()
}

// fit sizes it twice, since wrapped text knows its height only once it has its width.
func (m *modal) fit() {
	m.popup.Resize(m.size.AddWidthHeight(0, 1))
	m.popup.Refresh()
	m.popup.Resize(m.size)
}

func (m *modal) showProblem(text string) {
	text = control.Clip(text, 300)
	warning := look.Fact(theme.WarningIcon(), look.Bad, look.NewText(text, look.Body))
	look.Fill(m.problem, look.Notice(look.Bad, look.Pad(8, 12, warning)))
	m.fit()
}

func (w *Window) closeModal() {
	if w.modal != nil {
		w.modal.popup.Hide()
		w.modal = nil
	}
}

// confirm asks before something that cannot simply be switched back.
func (w *Window) confirm(title, explanation, label string, action func()) {
	w.openModal(title, explanation, nil, 0, "Cancel", primaryButton(label, inOrder(w.closeModal, action)))
}

func (w *Window) showChooser(chooser *dialog.FileDialog) {
	chooser.SetView(dialog.ListView)
	chooser.Show()
	chooser.Resize(w.frame.Canvas().Size().SubtractWidthHeight(80, 80))
}
