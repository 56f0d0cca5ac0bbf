package shells

import (
	"testing"

	"deskhand/server/fault"
)

func TestBatchArgumentsStayText(t *testing.T) {
	line, _ := batchLine([]string{`C:\A B\x.cmd`, "plain", "a&b", "", `dir name\`})
	if line != `"C:\A B\x.cmd" plain "a&b" "" "dir name\\"` {
		t.Errorf("got %s", line)
	}
	for _, word := range []string{`a"&b`, "%PATH%", "a\nb"} {
		if _, err := batchLine([]string{"x.cmd", word}); fault.CodeOf(err) != fault.InvalidArgument {
			t.Errorf("%q: err = %v", word, err)
		}
	}
}
