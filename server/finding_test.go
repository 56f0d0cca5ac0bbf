package server_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// found counts the requests of a file whose tool retrieve_tools gives in its first three.
func found(t *testing.T, f *servertest.Fixture, file string) (hits, requests int) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", file))
	testenv.Must(t, err)
	var first int
	for line := range strings.Lines(string(text)) {
		want, request, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if strings.HasPrefix(want, "#") {
			continue
		}
		if _, err := os.Stat(filepath.Join("testdata", "schemas", want+".json")); err != nil {
			t.Errorf("there is no tool %s", want)
		}
		var names []string
		for _, item := range servertest.Data[struct{ Items []struct{ Name string } }](t, f.OK("retrieve_tools", servertest.Args{"query": request, "limit": 3})).Items {
			names = append(names, item.Name)
		}
		switch requests++; slices.Index(names, want) {
		case -1:
			t.Logf("%q finds %v, not %s", request, names, want)
		case 0:
			first++
			fallthrough
		default:
			hits++
		}
	}
	t.Logf("%s: %d of %d in the first three, %d first", file, hits, requests, first)
	return hits, requests
}

func TestRequestsFindTheirTools(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Profile: "core"})
	if hits, requests := found(t, f, "requests.txt"); requests != 100 || hits < 90 {
		t.Errorf("%d of %d requests find their tool; want 90 of 100", hits, requests)
	}
	found(t, f, "requests-held-out.txt") // it has no target, which would invite tuning
}

func TestEveryToolHasItsUses(t *testing.T) {
	text, err := os.ReadFile(filepath.Join("internal", "catalog", "uses.txt"))
	testenv.Must(t, err)
	var listed []string
	for line := range strings.Lines(string(text)) {
		if name, _, ok := strings.Cut(line, ": "); ok {
			listed = append(listed, filepath.Join("testdata", "schemas", name+".json"))
		}
	}
	slices.Sort(listed)
	tools, err := filepath.Glob(filepath.Join("testdata", "schemas", "*.json"))
	if differences := cmp.Diff(tools, listed); err != nil || differences != "" {
		t.Errorf("uses.txt needs one line for each tool: %v\n%s", err, differences)
	}
}
