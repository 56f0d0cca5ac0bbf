package sensitive

import (
	"testing"
	"time"
)

func TestExpiredFindingsAreNeverUsed(t *testing.T) {
	links := NewLinks("")
	links.findingsOf("slow", func(*scanner) { time.Sleep(60 * time.Millisecond) }).expires = time.Time{}
	found := links.findingsOf("slow", func(s *scanner) { s.addAlias(".env", "dev.conf") })
	if len(found.aliases) != 1 {
		t.Errorf("aliases = %v, want the new link", found.aliases)
	}
}

func TestLifetimeOfFindings(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		time.Millisecond: 200 * time.Millisecond, 50 * time.Millisecond: time.Second, time.Second: 10 * time.Second,
	} {
		if got := lifetime(took); got != want {
			t.Errorf("lifetime(%v) = %v, want %v", took, got, want)
		}
	}
}
