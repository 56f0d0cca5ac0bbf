package records

import (
	"strings"
	"testing"
	"time"
)

func (f Facts) Facts() Facts { return f }

func TestAnOwnerSeesOnlyItsOwn(t *testing.T) {
	all := []Facts{{ID: "1", Client: "a"}, {ID: "2", Client: "b"}}
	if own := Of("b", all); len(own) != 1 || own[0].ID != "2" || len(Of(Everyone, all)) != 2 {
		t.Errorf("b sees %v", own)
	}
	for owner, want := range map[string]bool{"a": true, "b": false, Everyone: true} {
		if _, found := Find(owner, "1", all); found != want {
			t.Errorf("%q finds the record of a: %t", owner, found)
		}
	}
}

func TestOnlyWhatIsOverExpires(t *testing.T) {
	now := time.Now()
	all := []Facts{
		{ID: "running", Bytes: 1},
		{ID: "old", Over: true, EndedAt: now.Add(-2 * time.Hour), Bytes: 1},
		{ID: "large", Over: true, EndedAt: now, Bytes: 10},
		{ID: "new", Over: true, EndedAt: now, Bytes: 1},
	}
	for limits, want := range map[Limits]string{
		{Age: 3 * time.Hour, Count: 4}:            "",
		{Age: time.Hour, Count: 4}:                "old",
		{Age: 3 * time.Hour, Count: 1}:            "large old",
		{Age: 3 * time.Hour, Count: 4, Bytes: 11}: "old",
	} {
		if got := strings.Join(Expired(limits, all), " "); got != want {
			t.Errorf("within %+v these expire: %q, want %q", limits, got, want)
		}
	}
}
