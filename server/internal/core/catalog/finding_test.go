package catalog_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
		if _, err := os.Stat(filepath.Join("..", "..", "..", "testdata", "schemas", want+".json")); err != nil {
			t.Errorf("there is no tool %s", want)
		}
		var names []string
		for _, item := range servertest.Data[struct{ Items []struct{ Name string } }](t,
			f.OK("retrieve_tools", servertest.Args{"query": request, "limit": 3})).Items {
			names = append(names, item.Name)
		}
		requests++
		switch slices.Index(names, want) {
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
	// This floor only catches a change that makes search worse. Never tune on these requests.
	if hits, requests := found(t, f, "requests-held-out.txt"); requests != 100 || hits < 90 {
		t.Errorf("%d of %d held-out requests find their tool; want 90 of 100", hits, requests)
	}
}
