package logs

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func FuzzNoTextForgesALine(f *testing.F) {
	f.Add("a\ntime=now level=ERROR", uint8(2))
	f.Add(strings.Repeat("\r\u2028", 9000), uint8(9))
	f.Fuzz(func(t *testing.T, text string, count uint8) {
		dir := t.TempDir()
		log := Open(dir, nil, strings.Clone, func() {})
		const written = 3
		for i := range written {
			log.Info(text, "text", text, "number", i)
		}
		lines, err := Tail(dir, int(count))
		if err = errors.Join(err, log.Close()); err != nil || len(lines) != min(int(count), written) {
			t.Fatalf("got %d lines: %v", len(lines), err)
		}
		for i, line := range lines {
			if !strings.HasPrefix(line, "time=") ||
				!strings.HasSuffix(line, fmt.Sprint("number=", written-len(lines)+i)) {
				t.Fatalf("line %d is %q", i, line)
			}
		}
	})
}
