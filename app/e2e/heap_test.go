package e2e

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// tracedCollection matches a line of GODEBUG=gctrace=1, unless it ends in "(forced)".
var tracedCollection = regexp.MustCompile(`(?m)^gc \d+ @.* (\d+) MB goal,.* \d+ P\r?$`)

// heapGoals has a server make some hundred megabytes of garbage. For each
// collection that this started, it gives the heap size aimed at, in megabytes.
func heapGoals(t *testing.T, gogc string) (goals []int) {
	in := newInstall(t, "GOGC="+gogc, "GOMEMLIMIT=off", "GODEBUG=gctrace=1")
	server, agent := in.serveTrusting(in.newSecret())
	for i := range 20 {
		agent.ok("write_file", args{"path": strconv.Itoa(i), "content": strings.Repeat("some text\n", 50_000)})
	}
	in.run("quit")
	server.wantExit(t, 0)
	for _, match := range tracedCollection.FindAllStringSubmatch(server.said(), -1) {
		goal, err := strconv.Atoi(match[1])
		must(t, err)
		goals = append(goals, goal)
	}
	return goals
}

func TestTheUsersGOGCIsRespected(t *testing.T) {
	t.Run("unset", func(t *testing.T) {
		if goals := heapGoals(t, ""); len(goals) == 0 || slices.Max(goals) < 24 {
			t.Errorf("the heap got no headroom: its goals were %v MB", goals)
		}
	})
	t.Run("1500", func(t *testing.T) {
		// The runtime's least goal is 4 MB at 100%.
		if goals := heapGoals(t, "1500"); len(goals) == 0 || slices.Min(goals) < 60 {
			t.Errorf("the heap's goals were %v MB, want at least 60", goals)
		}
	})
	t.Run("off", func(t *testing.T) {
		if goals := heapGoals(t, "off"); len(goals) > 0 {
			t.Errorf("it collected, with goals of %v MB", goals)
		}
	})
}
