//go:build !headless

package listing

import (
	"testing"

	"deskhand/server/control"
)

func TestListOfFilesIsLeftOutOnlyIfTheDiffRepeatsIt(t *testing.T) {
	const diff = "--- /a\n+++ /a\n@@ -1 +1 @@\n-x\n+y\n"
	for _, c := range []struct {
		files    []string
		sections int
	}{
		{[]string{"change /a"}, 1},
		{[]string{"change /b"}, 2},
		{[]string{"delete /a"}, 2},
		{[]string{"change /a", "delete /b"}, 2},
	} {
		if got := len(Preview(control.Preview{Files: c.files, Diff: diff})); got != c.sections {
			t.Errorf("%q gives %d sections, want %d", c.files, got, c.sections)
		}
	}
}
