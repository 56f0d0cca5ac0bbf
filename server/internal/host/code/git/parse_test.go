package git

import (
	"strings"
	"testing"
)

// Whatever a name holds, it comes back whole, and is never read as another record.
func FuzzNamesSurvive(f *testing.F) {
	f.Add("a b\n1 .M", "? x\ty")
	f.Add(":100644 100644 a b M", "# branch.head x")
	f.Fuzz(func(t *testing.T, name, from string) {
		if name == "" || from == "" || strings.Contains(name+from, "\x00") {
			t.Skip()
		}
		status := parseStatus([]byte("# branch.head main\x002 R. N... 100644 100644 100644 a b R100 " + name + "\x00" +
			from + "\x00? " + from + "\x00"))
		e := status.Entries
		if status.Branch != "main" || len(e) != 2 || e[0] != (Entry{Code: "R ", Name: name, From: from}) ||
			e[1].Name != from {
			t.Fatalf("the status is %+v", status)
		}
		changes := parseChanges([]byte(":100644 100644 a b R090\x00" + from + "\x00" + name + "\x003\t4\t\x00" + from +
			"\x00" + name + "\x00"))
		want := Change{
			Status: "R", Name: name, From: from, Added: 3, Removed: 4,
			OldMode: "100644", OldBlob: "a", NewMode: "100644", NewBlob: "b",
		}
		if len(changes) != 1 || changes[0] != want {
			t.Fatalf("the changes are %+v", changes)
		}
	})
}

func FuzzAnyOutput(f *testing.F) {
	f.Add("u UU\x002 x\x00::1 2 3 4 5 MM\x001\t2\t\x00")
	f.Add("abc 1 1 1\nauthor-time x\n\tline\n")
	f.Fuzz(func(t *testing.T, out string) {
		found := max(len(parseStatus([]byte(out)).Entries), len(parseChanges([]byte(out))), len(parseBlame(out)))
		if found > len(out) {
			t.Fatalf("%d records in %d bytes", found, len(out))
		}
	})
}
