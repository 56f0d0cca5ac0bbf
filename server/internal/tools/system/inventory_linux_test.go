package system

import (
	"slices"
	"strings"
	"testing"
)

func TestUnits(t *testing.T) {
	got := units([][]string{
		strings.Fields("ssh.service loaded active running OpenBSD Secure Shell server"),
		strings.Fields("auditd.service not-found inactive dead auditd.service"),
		strings.Fields("cups.service loaded inactive dead CUPS Scheduler"),
	})
	want := []service{
		{Name: "ssh", Description: "OpenBSD Secure Shell server", State: "running"},
		{Name: "cups", Description: "CUPS Scheduler", State: "stopped"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
