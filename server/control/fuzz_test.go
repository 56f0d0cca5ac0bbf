package control

import (
	"testing"
	"time"

	"deskhand/server/fault"
)

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"10m", "1h30m", "65535d", "-1s", "2026-01-31", "2026-01-31T09:00:00+02:00"} {
		f.Add(seed)
	}
	now := time.Unix(1_800_000_000, 0)
	f.Fuzz(func(t *testing.T, text string) {
		duration, err := ParseDuration(text)
		since, sinceErr := ParseSince(text, now)
		if err == nil && (duration <= 0 || sinceErr != nil || now.Sub(since) != duration) {
			t.Fatalf("it lasts %v, since %v: %v", duration, since, sinceErr)
		}
		if sinceErr != nil && (fault.CodeOf(sinceErr) != fault.InvalidArgument || len(sinceErr.Error()) > 600) {
			t.Fatalf("the refusal is %v", sinceErr)
		}
	})
}
