//go:build !headless

package pages

import (
	"slices"
	"strings"
	"testing"
)

func FuzzQuotedWordsOfACommandStayWhole(f *testing.F) {
	f.Add(`C:\Program Files\a.exe`, "it's", "A=b:c")
	f.Fuzz(func(t *testing.T, program, argument, extras string) {
		if program == "" || strings.Contains(program+argument, `"`) {
			return
		}
		entry, ok := parseServerForm("a", `"`+program+`" --flag="`+argument+`"`, extras)
		whole := entry.Command == program && slices.Equal(entry.Args, []string{"--flag=" + argument})
		if ok && (!whole || len(entry.Env) > strings.Count(extras, "\n")+1) {
			t.Fatalf("it comes to %+v", entry)
		}
	})
}
