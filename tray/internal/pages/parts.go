//go:build !headless

package pages

import (
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// These are what the pages are made of.

const (
	margin = 24 // round a page
	gap    = 12 // between cards
	// maxTextLength is where a text is cut, since an agent's may have any length.
	maxTextLength = 600
)

// scrollingPage is a page of sections that scrolls.
func scrollingPage(sections ...fyne.CanvasObject) fyne.CanvasObject {
	return container.NewVScroll(look.Inset(0, margin, margin, margin, look.Column(20, sections...)))
}

// fixedPage is a page that fills the window.
func fixedPage(content fyne.CanvasObject) fyne.CanvasObject {
	return look.Inset(0, margin, margin-4, margin, content)
}

// section is a heading over content, with controls to its right.
func section(title, explanation string, content fyne.CanvasObject, controls ...fyne.CanvasObject) fyne.CanvasObject {
	heading := look.Between(nil, look.Middle(titleBlock(title, explanation)), look.Row(8, controls...))
	return look.Column(8, heading, content)
}

func titleBlock(title, explanation string) fyne.CanvasObject {
	title = control.Clip(title, maxTextLength)
	words := look.Column(1, look.NewText(title, look.Style{Bold: true, Wrap: true}))
	if explanation != "" {
		explanation = control.Clip(explanation, maxTextLength)
		words.Add(look.NewText(explanation, look.Note))
	}
	return words
}

// card shows rows in an outlined box, with lines between them.
func card(rows ...fyne.CanvasObject) fyne.CanvasObject {
	column := look.Column(0)
	for i, row := range rows {
		if i > 0 {
			column.Add(widget.NewSeparator())
		}
		column.Add(look.Pad(10, 14, row))
	}
	return look.Card(look.Pad(1, 1, column))
}

// cardOr is card, or says what would be there if there are no rows.
func cardOr(ifEmpty string, rows ...fyne.CanvasObject) fyne.CanvasObject {
	if len(rows) == 0 {
		return card(look.Pad(3, 0, look.NewText(ifEmpty, look.Aside)))
	}
	return card(rows...)
}

// cardRow is a row of a card: a mark, which may be nil, a name over its explanation, and controls.
func cardRow(mark fyne.CanvasObject, name, explanation string, controls ...fyne.CanvasObject) fyne.CanvasObject {
	if mark != nil {
		mark = look.Inset(0, 0, 0, 8, look.Row(0, mark))
	}
	right := look.Inset(0, 12, 0, 0, look.Row(8, controls...))
	return look.Between(mark, look.Middle(titleBlock(name, explanation)), right)
}

func emblem(icon fyne.Resource, colour fyne.ThemeColorName) fyne.CanvasObject {
	return look.Emblem(icon, colour, 34)
}

func pill(text string, colour fyne.ThemeColorName) fyne.CanvasObject {
	p := look.NewPill()
	p.Set(text, colour)
	return p.Box
}

// emptyState fills the place of a list that is empty, and says what to do.
func emptyState(icon fyne.Resource, title, advice string, controls ...fyne.CanvasObject) fyne.CanvasObject {
	column := look.Column(6,
		container.NewCenter(look.Inset(0, 0, 6, 0, look.Emblem(icon, look.Accent, 52))),
		look.NewText(title, look.Style{Size: theme.SizeNameSubHeadingText, Bold: true, Centre: true, Wrap: true}),
		look.NewText(advice, look.Style{Colour: look.Muted, Centre: true, Wrap: true}))
	for _, control := range controls {
		column.Add(container.NewCenter(look.Inset(6, 0, 0, 0, control)))
	}
	return look.Pad(22, 16, look.Middle(look.AtMost(420, column)))
}

func searchField(placeholder string, changed func(string)) *look.Field {
	field := look.NewField(placeholder)
	field.SetIcon(theme.NewColoredResource(theme.SearchIcon(), look.Muted))
	field.OnChanged = changed
	return field
}

func rowsOf[T any](items []T, row func(T) fyne.CanvasObject) []fyne.CanvasObject {
	rows := make([]fyne.CanvasObject, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return rows
}

// monogram stands in for an app's logo, which is not Deskhand's to ship.
func monogram(name string, colour fyne.ThemeColorName) fyne.CanvasObject {
	words := strings.Fields(name)
	initials := fmt.Sprintf("%.2s", name)
	if len(words) > 1 {
		initials = fmt.Sprintf("%.1s%.1s", words[0], words[1])
	}
	letters := look.NewText(initials, look.Style{Colour: colour, Bold: true})
	return look.Sized(34, 34, look.Patch(look.Soft(colour), container.NewCenter(letters)))
}
