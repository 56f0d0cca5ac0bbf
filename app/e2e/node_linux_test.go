package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"deskhand/server/testenv"
)

// setUpAs is the path of something that .ci/setup installs.
func setUpAs(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("DESKHAND_DEV"), filepath.Join(home, ".cache", "deskhand-dev")), name)
}

// needNode gives the PATH's if it is so recent, or else the one that `make test` installs.
func needNode(t *testing.T, major, minor int) string {
	t.Helper()
	for _, name := range []string{"node", setUpAs("node/bin/node")} {
		node, _ := exec.LookPath(name)
		said, _ := exec.Command(node, "--version").Output()
		has := make([]int, 2)
		_, err := fmt.Sscanf(string(said), "v%d.%d", &has[0], &has[1])
		if err == nil && slices.Compare(has, []int{major, minor}) >= 0 {
			return node
		}
	}
	testenv.Missing(t, fmt.Sprintf("Node %d.%d or later (from conda-forge, with micromamba)", major, minor))
	return ""
}

// playwrightsNode is newer than Debian 12's.
func playwrightsNode(t *testing.T) string { return needNode(t, 20, 0) }
