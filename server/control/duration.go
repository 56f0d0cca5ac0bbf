package control

import (
	"strconv"
	"strings"
	"time"

	"deskhand/server/fault"
)

// ParseDuration reads a positive time such as 90s, 10m, 1h30m or 30d.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		duration = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || duration <= 0 {
		return 0, fault.Errorf(fault.InvalidArgument, "%.40q is not a length of time such as 10m, 2h or 30d", text)
	}
	return duration, nil
}

// ParseSince reads how far back to look: a length of time, a date or an
// RFC 3339 time. Empty text is the zero time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	duration, err := ParseDuration(text)
	if err != nil {
		return time.Time{}, fault.Errorf(fault.InvalidArgument,
			"%.40q is neither a length of time (10m, 2h, 3d) nor a time (2026-01-31T09:00:00Z)", text)
	}
	return now.Add(-duration), nil
}
