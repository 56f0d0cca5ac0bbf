package automation

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"deskhand/server/control"
)

// tryAt fires a rule if it may.
func (r *rule) tryAt(now time.Time, lineage []string) string {
	c := circumstances{now: now, lineage: lineage, healing: Healing{On: true}}
	hindrance := r.whyNotFire(c)
	if hindrance == "" {
		r.noteFiring(c)
	}
	return hindrance
}

func TestSelfHealingGivesUp(t *testing.T) {
	r := &rule{Rule: control.Rule{Enabled: true, SelfHealing: true}, Spec: Spec{MaxAttempts: 2}}
	start := time.Now()
	for _, c := range []struct {
		after time.Duration
		says  string
	}{
		{0, ""},
		{59 * time.Second, "once a minute"},
		{2 * time.Minute, ""},
		{3 * time.Hour, ""},
		{3*time.Hour + 2*time.Minute, ""},
		{4 * time.Hour, "turned itself off"},
	} {
		if got := r.tryAt(start.Add(c.after), nil); (got == "") != (c.says == "") || !strings.Contains(got, c.says) {
			t.Fatalf("after %s: %q", c.after, got)
		}
	}
	if r.Enabled {
		t.Fatal("it is still on")
	}
}

func TestRateIsLimited(t *testing.T) {
	r := new(rule)
	now := time.Now()
	for range 2 * maxPerHour {
		r.tryAt(now, nil)
	}
	if r.Fired != maxPerHour || r.tryAt(now.Add(time.Hour), nil) != "" {
		t.Fatalf("it fired %d times", r.Fired)
	}
}

func TestEveryChainOfRulesEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := make([]*rule, rapid.IntRange(1, 6).Draw(t, "rules"))
		for i := range rules {
			rules[i] = &rule{Rule: control.Rule{ID: string(rune('a' + i))}}
		}
		var lineage []string
		for _, next := range rapid.SliceOfN(rapid.SampledFrom(rules), 1, 40).Draw(t, "chain") {
			if next.tryAt(time.Now(), lineage) == "" {
				lineage = next.Lineage
			}
			if next.Fired > 1 {
				t.Fatalf("%s fired twice in one chain", next.ID)
			}
		}
	})
}

func FuzzSchedule(f *testing.F) {
	for _, seed := range []string{
		"*/5 2 * * 1-5", "@every 1s", "CRON_TZ=UTC 0 0 * * *", "TZ=", "TZ=UTC ", "0 0 30 2 *",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cron string) {
		now := time.Now()
		if next, err := (Trigger{Cron: cron}).next(now); err == nil && !next.After(now) {
			t.Fatalf("%q is next due at %s", cron, next)
		}
	})
}

func TestSevenIsSunday(t *testing.T) {
	monday := time.Date(2026, time.December, 21, 12, 0, 0, 0, time.UTC)
	for cron, want := range map[string]string{
		"0 7 * * 7":   "Sun Sun Sun",
		"0 7 * * 5-7": "Fri Sat Sun",
		"0 7 * * 2,7": "Tue Sun Tue",
		"0 7 * * 0-7": "Tue Wed Thu",
	} {
		var days []string
		for at := monday; len(days) < 3; days = append(days, at.Format("Mon")) {
			var err error
			if at, err = (Trigger{Cron: cron}).next(at); err != nil {
				t.Fatal(err)
			}
		}
		if got := strings.Join(days, " "); got != want {
			t.Errorf("%s fires on %s", cron, got)
		}
	}
}
