//go:build !headless

package tray

import (
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// tell floats a sentence over the page, or removes it if it is empty. Good news goes by itself.
func (w *window) tell(text string, colour fyne.ThemeColorName) {
	w.toasts++
	if text == "" {
		look.Fill(w.toast)
		return
	}
	dismiss := func() { w.tell("", colour) }
	mark := theme.WarningIcon()
	this := w.toasts
	if colour == look.Good {
		mark = theme.ConfirmIcon()
		time.AfterFunc(10*time.Second, func() {
			w.ui.do(func() {
				if w.toasts == this {
					dismiss()
				}
			})
		})
	}
	text = control.Clip(text, longest)
	words := look.Middle(look.Inset(6, 12, 6, 0, look.Fact(mark, colour, look.NewText(text, look.Body))))
	lift := float32(gap)
	if w.current == welcomePage {
		lift += 56 // clear of its buttons
	}
	look.Fill(w.toast, look.Inset(0, margin, lift, margin,
		look.AtMost(620, look.Notice(colour,
			look.Pad(3, 3, look.Between(nil, words, look.Row(0, quiet(theme.CancelIcon(), dismiss))))))))
	w.frame.Content().Refresh() // wrapped text knows its height only now
}

func (w *window) report(what string, err error) {
	text := strings.TrimSpace(sentence(what+": "+err.Error()) + " " + hint(err))
	if w.modal != nil {
		w.modal.fail(text)
		return
	}
	w.show()
	w.tell(text, look.Bad)
}

func (w *window) copy(text string) {
	w.ui.app.Clipboard().SetContent(text)
	w.tell("Copied.", look.Good)
}
