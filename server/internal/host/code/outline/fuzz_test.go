package outline

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzNameFindsItsSymbol(f *testing.F) {
	f.Add("Type", "method", "x Type.method(typed)")
	f.Fuzz(func(t *testing.T, owner, member, text string) {
		if owner == "" || member == "" ||
			strings.ContainsFunc(owner+" "+member, func(r rune) bool { return !IsWordRune(r) && r != ' ' }) ||
			strings.Contains(owner+member, " ") {
			return
		}
		symbol := &Symbol{Qualified: owner + "." + member}
		for _, spelling := range []string{"%s.%s", " %s::%s()", "(*%s).%s"} {
			if name := ParseName(fmt.Sprintf(spelling, owner, member)); !name.Names(symbol) || name.Last() != member {
				t.Fatalf("%s gives %q", spelling, name)
			}
		}
		at := FirstOccurrence(text+" "+member, member)
		if at < 0 || !strings.HasPrefix((text + " " + member)[at:], member) {
			t.Fatalf("it occurs at %d", at)
		}
	})
}
