package scenarios

import (
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestAMissingHotkeyIsLoggedOnce(t *testing.T) {
	t.Setenv("DISPLAY", "")
	f := servertest.Start(t, servertest.Options{})
	for _, wait := range []string{"1s", "2s", "3s"} {
		_, err := f.Operator.ChangeSettings(t.Context(), control.SettingsChange{ApprovalWait: wait})
		testenv.Must(t, err)
	}
	var times int
	testenv.Eventually(t, "it is logged", func() bool {
		lines, err := f.Operator.Logs(t.Context(), 100)
		testenv.Must(t, err)
		times = strings.Count(strings.Join(lines, "\n"), "no hotkey stops input")
		return times > 0
	})
	if times != 1 {
		t.Errorf("it is logged %d times", times)
	}
}
