package fspath

import (
	"errors"
	"strings"
	"testing"
)

func TestWindowsSpellings(t *testing.T) {
	for typed, want := range map[string]string{
		`C:/T/p/a.txt`:           `C:\T\p\a.txt`,
		`file:///c%3A/T/p/a.txt`: `c:\T\p\a.txt`,
		`file://C:/T`:            `C:\T`,
		`\\?\C:\T\..\p`:          `C:\p`,
		`\\?\UNC\host\share\a`:   `\\host\share\a`,
		`file://host/share/a`:    `\\host\share\a`,
		`\\localhost\C$\T`:       `C:\T`,
		`C:\T\nul`:               "device",
		`C:\T\COM1.txt`:          "device",
		`\\.\PhysicalDrive0`:     "device",
		`\\?\GLOBALROOT\Device`:  "device",
		`C:\T\.env.`:             "ends in a dot",
		`C:\T\.env::$DATA`:       "does not allow",
		`C:a`:                    "neither",
		`\a`:                     "neither",
	} {
		got, err := Expand(typed)
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s is %s (%v), want %s", typed, got, err, want)
		}
	}
}

func TestWithinIgnoresCaseButNotNeighbours(t *testing.T) {
	for path, want := range map[string]bool{
		`c:\t\P\a.txt`:  true,
		`C:\T\p`:        true,
		`C:\T\p2\a.txt`: false,
		`D:\T\p\a`:      false,
	} {
		if Within(`C:\T\p`, path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}

func TestNetworkPathIsJudgedBeforeItIsTouched(t *testing.T) {
	_, err := Resolve(`\\localhost\share\a`, Options{MayReach: func(string) bool { return false }})
	if unreached, ok := errors.AsType[*UnreachedError](err); !ok || unreached.Path != `\\localhost\share\a` {
		t.Errorf("got %v", err)
	}
}
