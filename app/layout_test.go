package app

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func under(dir, pkg string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") }

// forbidden says which rule an import breaks, if it breaks one.
func forbidden(from, to string) string {
	const tools, gate = "deskhand/server/internal/tools", "deskhand/server/internal/core/gate"
	switch {
	case under("fyne.io", to) && (under("deskhand/server", from) || under("deskhand/desktop", from)):
		return "only the tray draws"
	case under("deskhand/tray", from) && under("deskhand/server", to) && to != "deskhand/server/control":
		return "the tray knows only the operator's API"
	case under(tools, from) && (to == gate || under(tools, to) && path.Dir(to) != from):
		return "tools import neither the gate nor each other"
	case from == "deskhand/server/control" && under("deskhand", to):
		return "the operator's API stands alone"
	case from == "deskhand/server/internal/core/policy" && (to == "os" || to == "time" || to == "database/sql"):
		return "policy is pure"
	}
	return ""
}

func TestImportRules(t *testing.T) {
	var checked int
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == "testdata" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			to, _ := strconv.Unquote(spec.Path.Value)
			if rule := forbidden(path.Join("deskhand", path.Dir(name)), to); rule != "" {
				t.Errorf("%s imports %s, but %s", name, to, rule)
			}
			checked++
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}

func TestVersionsAgree(t *testing.T) {
	metadata, err := os.ReadFile(filepath.Join("..", "FyneApp.toml"))
	if err != nil || !strings.Contains(string(metadata), strconv.Quote(release)) {
		t.Errorf("FyneApp.toml does not name version %s: %v", release, err)
	}
}
