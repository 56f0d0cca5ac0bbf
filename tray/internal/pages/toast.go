//go:build !headless

package pages

import (
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// showToast floats a sentence over the page. One in look.Good goes away after ten seconds, unless it
// has buttons.
func (w *Window) showToast(text string, colour fyne.ThemeColorName, buttons ...fyne.CanvasObject) {
	w.toasts++
	mark := theme.WarningIcon()
	number := w.toasts
	if colour == look.Good {
		mark = theme.ConfirmIcon()
	}
	if colour == look.Good && len(buttons) == 0 {
		time.AfterFunc(10*time.Second, func() {
			w.link.Do(func() {
				if w.toasts == number {
					w.clearToast()
				}
			})
		})
	}
	text = control.Clip(text, maxTextLength)
	words := look.Middle(look.Inset(6, 12, 6, 0, look.Fact(mark, colour, look.NewText(text, look.Body))))
	lift := float32(gap)
	if w.current == welcomePage {
		lift += 56 // clear of its buttons
	}
	buttons = append(buttons, bareIconButton(theme.CancelIcon(), w.clearToast))
	notice := look.Notice(colour, look.Pad(3, 3, look.Between(nil, words, look.Row(4, buttons...))))
	look.Fill(w.toast, look.Inset(0, margin, lift, margin, look.AtMost(620, notice)))
	w.frame.Content().Refresh() // wrapped text knows its height only now
}

func (w *Window) clearToast() {
	w.toasts++
	look.Fill(w.toast)
}

// Report shows why an action failed: in the open dialog, or else over the page.
func (w *Window) Report(what string, err error) {
	text := strings.TrimSpace(asSentence(what+": "+err.Error()) + " " + wording.Hint(err))
	if w.modal != nil {
		w.modal.showProblem(text)
		return
	}
	w.Show()
	w.showToast(text, look.Bad)
}

func (w *Window) copyToClipboard(text string) {
	w.app.Clipboard().SetContent(text)
	w.showToast("Copied.", look.Good)
}
