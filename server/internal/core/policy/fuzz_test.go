package policy

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzDeniedFolderClosesAllBelowIt(f *testing.F) {
	f.Add("**/*.{pem,key}", "a/b.pem", "c")
	f.Add("/p/*/secret/", "p/q/secret", "r/s")
	f.Add("./private", "a/private", "b")
	f.Fuzz(func(t *testing.T, pattern, folder, below string) {
		rule, err := NewDenyRule(pattern, func(root string) (string, error) {
			return filepath.Clean(root), nil
		}, strings.ToLower)
		if err != nil || !filepath.IsLocal(folder) || !filepath.IsLocal(below) ||
			strings.Count(pattern, "*")+strings.Count(pattern, "{") > 8 {
			return
		}
		folder = filepath.Join("/", folder)
		if rule.Matches(folder) && !rule.Matches(filepath.Join(folder, below)) {
			t.Fatalf("%q closes %q, but not %q in it", pattern, folder, below)
		}
	})
}
