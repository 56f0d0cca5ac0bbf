//go:build !headless

package pages

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
)

// joinDots joins the parts that are not empty.
func joinDots(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ·  ")
}

// formatTime is a time of day, with the date if that is not today's.
func formatTime(moment time.Time) string { return timeAs(time.TimeOnly, moment) }

// formatMinute is a time of day without the seconds, and with the date if that is not today's.
func formatMinute(moment time.Time) string { return timeAs("15:04", moment) }

func timeAs(layout string, moment time.Time) string {
	moment = moment.Local()
	if moment.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		layout = "Jan 2, " + layout
	}
	return moment.Format(layout)
}

// timeAgo is "4 min ago" or the like, or the time itself after a day.
func timeAgo(moment, now time.Time) string {
	switch passed := now.Sub(moment); {
	case passed < time.Minute:
		return "just now"
	case passed < time.Hour:
		return fmt.Sprintf("%d min ago", passed/time.Minute)
	case passed < 24*time.Hour:
		return fmt.Sprintf("%d h ago", passed/time.Hour)
	}
	return formatMinute(moment)
}

func lastSeen(moment time.Time) string {
	if moment.IsZero() {
		return "Not seen yet"
	}
	return "Last seen " + formatMinute(moment)
}

// withSpaces turns a name such as rolled_back into words.
func withSpaces[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

// asSentence gives an error's message a capital and a full stop.
func asSentence(text string) string {
	if text == "" {
		return ""
	}
	return control.Capital(strings.TrimSuffix(text, ".")) + "."
}
