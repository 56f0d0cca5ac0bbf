package app

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func under(dir, pkg string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") }

const (
	internal = "deskhand/server/internal/"
	tools    = internal + "tools"
)

// layers are listed from the top. A package imports only from its own layer and those below.
var layers = [][]string{
	{"deskhand/app", "deskhand/packaging"},
	{"deskhand/tray"},
	{"deskhand/server/testenv"},
	{"deskhand/server", "deskhand/server/offline"},
	{internal + "serve"},
	{internal + "setup"},
	{tools},
	{internal + "work"},
	{internal + "upstream"},
	{internal + "run", "deskhand/server/worker"},
	{internal + "core"},
	{internal + "state"},
	{"deskhand/server/control"},
	{internal + "host"},
	{"deskhand/desktop"},
	{"deskhand/server/fault", "deskhand/server/backoff", "deskhand/assets"},
}

// layerOf gives a package's place in layers, or -1.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool {
			// The folders below server are layers of their own.
			return pkg == folder || folder != "deskhand/server" && under(folder, pkg)
		})
	})
}

// domainOf gives the folder of the domain that a package belongs to, or "".
func domainOf(pkg string) string {
	rest, inTools := strings.CutPrefix(pkg, tools+"/")
	name, _, _ := strings.Cut(rest, "/")
	if !inTools || name == "domain" {
		return ""
	}
	return name
}

// forbidden says which rule an import breaks, if it breaks one.
func forbidden(from, to string) string {
	const control, fault = "deskhand/server/control", "deskhand/server/fault"
	switch {
	case under("fyne.io", to) && (under("deskhand/server", from) || under("deskhand/desktop", from)):
		return "only the tray draws"
	case from == internal+"core/policy" && (to == "os" || to == "time" || to == "database/sql"):
		return "policy is pure"
	case !under("deskhand", to) || from == "deskhand":
		return ""
	case layerOf(from) < 0 || layerOf(to) < 0:
		return "every package has its place in the layers"
	case layerOf(to) < layerOf(from):
		return "no package imports from a layer above it"
	case under("deskhand/tray", from) && under("deskhand/server", to) && to != control && to != fault:
		return "the tray knows only the operator's API"
	case from == control && to != fault:
		return "the operator's API stands alone"
	case from == internal+"core/tool" && to == internal+"state/journal":
		return "a tool needs no journal"
	case under(tools, from) && to == internal+"core/gate":
		return "tools reach the gate only through tool.Call and tool.Gate"
	case domainOf(to) != "" && domainOf(to) != domainOf(from) && from != "deskhand/server":
		return "only the server imports a domain"
	}
	return ""
}

func TestImportRulesCatchWhatTheyAreFor(t *testing.T) {
	for from, to := range map[string]string{
		internal + "host/fs/walk":   "deskhand/server/control",
		"deskhand/desktop":          "deskhand/server/control",
		internal + "state/undo":     internal + "core/tool",
		internal + "core/tool":      internal + "state/journal",
		internal + "stray":          internal + "core/tool",
		tools + "/git":              tools + "/files",
		tools + "/shell":            internal + "core/gate",
		internal + "serve/operator": tools + "/jobs",
		"deskhand/tray":             "deskhand/server",
	} {
		if forbidden(from, to) == "" {
			t.Errorf("%s may import %s", from, to)
		}
	}
}

func TestTheServerPackageStaysSmall(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("..", "server", "*.go"))
	if err != nil || len(files) == 0 || len(files) > 10 {
		t.Errorf("server/ has %d Go files, and may have ten: %v", len(files), err)
	}
}

func TestImportRules(t *testing.T) {
	var checked int
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() &&
			(entry.Name() == "node_modules" || entry.Name() == "testdata" || entry.Name() == ".git") {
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
