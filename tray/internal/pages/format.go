//go:build !headless

package tray

import (
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
)

var modes = map[control.Mode]struct{ name, meaning, detail string }{
	control.ModeReadonly: {
		"Read only", "agents change nothing", "Agents read your workspaces, and can change and run nothing.",
	},
	control.ModeAsk: {
		"Ask", "every change asks", "Agents read your workspaces. Every change and every command asks first.",
	},
	control.ModeAuto: {
		"Auto", "edits in workspaces run, the rest asks",
		"Edits in workspaces run, and can be undone. Deletes, commands and all else ask first.",
	},
	control.ModeTrust: {
		"Trust", "almost nothing asks", "Agents run commands and change any file unasked, with all your rights.",
	},
}

// present is a list of text alone, or an empty one if text is.
func present(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ·  ")
}

// clock is a time of day, with the date if that is not today's.
func clock(moment time.Time) string { return timeAs(time.TimeOnly, moment) }

// minute is clock without the seconds.
func minute(moment time.Time) string { return timeAs("15:04", moment) }

func timeAs(layout string, moment time.Time) string {
	moment = moment.Local()
	if moment.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		layout = "Jan 2, " + layout
	}
	return moment.Format(layout)
}

func lastSeen(moment time.Time) string {
	if moment.IsZero() {
		return "Not seen yet"
	}
	return "Last seen " + minute(moment)
}

// spaced turns a name on the wire into words.
func spaced[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// sentence gives an error's message a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	return control.Capital(strings.TrimSuffix(text, ".")) + "."
}
