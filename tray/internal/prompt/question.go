//go:build !headless

package prompt

import (
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/glyph"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// Question is all that a prompt shows. Its texts may be untrusted and of any
// length: what does not fit above or below the listing goes into it, whole.
type Question struct {
	ID string
	// Who and Verb open the prompt, as in "cursor" "asks to use run_shell".
	Who, Verb string
	Title     string
	Facts     []Facts
	Sections  []listing.Section
	// Terms stand by the buttons, and say what choosing them would mean.
	Terms []Facts
	// Option is the label of a checkbox, OptionFor what it applies to, and Field
	// the placeholder of a text field. Empty ones are left out.
	Option, OptionFor, Field string
	// Dismiss is the safe way out: its button, Escape and closing the window.
	Dismiss Choice
	// DismissAll, if it has a label, stands beside it once it is offered.
	DismissAll Choice
	// Choices work only once the prompt is armed. The last is the main one.
	Choices []Choice
}

// Facts are statements of one kind.
type Facts struct {
	Name   string // heads them when they are too long to stand alone
	Icon   fyne.Resource
	Colour fyne.ThemeColorName
	Texts  []string
}

// Choice is a button.
type Choice struct {
	Label  string
	Icon   fyne.Resource
	Key    fyne.KeyName // chooses it, with Alt
	Choose func(Input)
}

// Press chooses it with nothing entered.
func (c Choice) Press() { c.Choose(Input{}) }

// Input is what the user entered before choosing.
type Input struct {
	Option bool
	Field  string
}

// overflow collects, in full, the texts that were shortened.
type overflow struct {
	// tight leaves one short text of each kind, where more would not fit.
	tight    bool
	sections []listing.Section
}

func (o *overflow) shorten(name string, texts []string, limit int) []string {
	most := 3
	if o.tight {
		most = 1
		limit = min(limit, 70)
	}
	var shown []string
	cut := len(texts) > most
	for _, text := range texts[:min(len(texts), most)] {
		// Escapes are long, so the limit holds before escaping and after.
		clipped := control.Clip(text, limit)
		escaped := glyph.Escape(clipped)
		final := control.Clip(escaped, limit)
		shown = append(shown, final)
		cut = cut || clipped != text || final != escaped
	}
	if len(texts) > most {
		shown[most-1] += fmt.Sprintf(" (and %d more in the list)", len(texts)-most)
	}
	if cut {
		o.sections = append(o.sections, listing.List(name, texts))
	}
	return shown
}

func (o *overflow) facts(all []Facts) []fyne.CanvasObject {
	var rows []fyne.CanvasObject
	for _, facts := range all {
		style := look.Body
		if facts.Colour == look.Muted {
			style = look.Aside
		}
		icon := facts.Icon
		if icon == nil {
			icon = theme.InfoIcon()
		}
		for _, text := range o.shorten(facts.Name, facts.Texts, 300) {
			rows = append(rows, look.Fact(icon, facts.Colour, look.NewText(text, style)))
		}
	}
	return rows
}
