package e2e

import (
	"os"
	"strings"
	"testing"

	"deskhand/app/workdays"
	"deskhand/server/testenv"
)

func TestTwoDaysOfWorkRaiseFewPopUps(t *testing.T) {
	for _, program := range []string{"git", "npm", "python3", "chromium"} {
		testenv.Need(t, program)
	}
	for _, sandbox := range []workdays.Sandbox{workdays.SandboxOn, workdays.SandboxOff} {
		t.Run("sandbox "+string(sandbox), func(t *testing.T) {
			days, err := workdays.Play(t.Context(), binary(t), t.TempDir(), sandbox)
			must(t, err)
			for i, day := range days {
				t.Logf("day %d has %d pop-ups:\n%s", i+1, len(day.PopUps), strings.Join(day.PopUps, "\n"))
				if len(day.PopUps) > day.AtMost {
					t.Errorf("day %d may have %d", i+1, day.AtMost)
				}
			}
			if len(days[0].PopUps) == 0 {
				t.Error("a package was installed unasked")
			}
		})
	}
}

func TestTwoDaysOfWorkAsAnOrdinaryUser(t *testing.T) {
	const test = "TestTwoDaysOfWorkRaiseFewPopUps"
	user := testenv.NewOrdinaryUser(t)
	output := user.RunTests(test, "DESKHAND_TEST_BINARY="+user.Copy(binary(t)), "PATH="+os.Getenv("PATH"))
	if strings.Contains(output, "--- SKIP") {
		testenv.Missing(t, "for an ordinary user, a program in\n"+output)
	}
	testenv.WantIn(t, output, "--- PASS: "+test)
}
