package server_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/testenv"
	"deskhand/server/testenv/portable"
	"deskhand/server/testenv/servertest"
)

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *servertest.Update {
		testenv.Must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s is out of date; if the change is meant, run `go test ./server -update`:\n%s", path, diff)
	}
}

var safeName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

func encoded[T any](t *testing.T, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	testenv.Must(t, err)
	return text
}

func TestSchemasMatchTheirSnapshots(t *testing.T) {
	listed, err := servertest.Start(t, servertest.Options{}).Session.ListTools(t.Context(), nil)
	testenv.Must(t, err)
	unclaimed, _ := filepath.Glob(filepath.Join("testdata", "schemas", "*.json"))
	for _, tool := range listed.Tools {
		snapshot, err := json.MarshalIndent(tool, "", "  ")
		testenv.Must(t, err)
		path := filepath.Join("testdata", "schemas", tool.Name+".json")
		golden(t, path, string(snapshot)+"\n")
		unclaimed = slices.DeleteFunc(unclaimed, func(other string) bool { return other == path })

		if faults := portable.Faults(encoded(t, tool.InputSchema)); faults != nil {
			t.Errorf("%s has a schema that some client refuses: %q", tool.Name, faults)
		}
		if !safeName.MatchString(tool.Name) || tool.Description == "" || len(tool.Description) > 2000 ||
			tool.OutputSchema != nil {
			t.Errorf("%s has a name, a description or an output schema that some client refuses", tool.Name)
		}
	}
	if len(unclaimed) > 0 {
		t.Errorf("tools were removed, which breaks clients: %v", unclaimed)
	}
}

func TestProfilesNarrowTheList(t *testing.T) {
	f := servertest.Start(t, servertest.Options{Profile: "core"})
	if size := len(f.Session.InitializeResult().Instructions); size == 0 || size > 2000 {
		t.Errorf("the instructions have %d bytes", size)
	}
	for profile, want := range map[string]string{
		"": "read_file run_shell", "full": "copy_file list_ports read_file run_shell",
		"minimal": "copy_file read_file", "operations": "list_ports run_shell",
	} {
		client := f.NewClient(control.Token{Name: "p" + profile, TokenLimits: control.TokenLimits{Profile: profile}})
		listed, err := client.Session.ListTools(t.Context(), nil)
		testenv.Must(t, err)
		var got []string
		for _, tool := range listed.Tools {
			if slices.Contains([]string{"copy_file", "list_ports", "read_file", "run_shell"}, tool.Name) {
				got = append(got, tool.Name)
			}
		}
		if strings.Join(got, " ") != want || listed.CacheScope != "private" {
			t.Errorf("the profile %q lists %v, cached as %q", profile, got, listed.CacheScope)
		}
		if size := len(encoded(t, listed)); profile == "" && (len(listed.Tools) > 40 || size > 32_000) {
			t.Errorf("core has %d tools in %d bytes", len(listed.Tools), size)
		} else if profile == "" {
			t.Logf("core has %d tools in %d bytes", len(listed.Tools), size)
		}
	}
}

const referenceHead = `# Tools

<!-- Generated from the tools' declarations by ` + "`go test ./server -update`" + `. -->

Tools marked **core** are listed by default; the rest are found with ` + "`retrieve_tools`" + ` and run with ` + "`call_tool_*`" + `.
A tool's risk is the permission that its usual effect needs. Every tool above ` + "`read`" + ` also takes ` + "`dry_run`" + `.
[Replies](replies.md) describes what comes back.
`

func TestToolReferenceIsFresh(t *testing.T) {
	tools, err := servertest.Start(t, servertest.Options{}).Operator.Tools(t.Context())
	testenv.Must(t, err)
	page := new(strings.Builder)
	page.WriteString(referenceHead)
	for i, tool := range tools {
		if i == 0 || tools[i-1].Domain != tool.Domain {
			fmt.Fprintf(page, "\n## %s\n", tool.Domain)
		}
		marks := "Risk: " + string(tool.Risk) + "."
		if tool.Core {
			marks += " **core**"
		}
		fmt.Fprintf(page, "\n### %s\n\n%s %s\n", tool.Name, tool.Description, marks)
		var schema jsonschema.Schema
		testenv.Must(t, json.Unmarshal(tool.InputSchema, &schema))
		if rows := argumentRows(&schema, "", string(tool.InputSchema)); rows != "" {
			fmt.Fprintf(page, "\n| argument | type | |\n|---|---|---|\n%s", rows)
		}
	}
	golden(t, filepath.Join("..", "docs", "tools.md"), page.String())
}

// argumentRows lists properties in the order in which text declares them.
func argumentRows(schema *jsonschema.Schema, prefix, text string) string {
	var names []string
	for name := range schema.Properties {
		if name != "dry_run" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return strings.Index(text, `"`+a+`":{`) - strings.Index(text, `"`+b+`":{`)
	})
	var rows strings.Builder
	for _, name := range names {
		property, optional := schema.Properties[name], "?"
		if slices.Contains(schema.Required, name) {
			optional = ""
		}
		kind := property.Type
		if property.Items != nil {
			kind += " of " + property.Items.Type
		}
		if property.Enum != nil {
			kind = strings.ReplaceAll(strings.Trim(fmt.Sprint(property.Enum), "[]"), " ", ", ")
		}
		fmt.Fprintf(&rows, "| `%s%s%s` | %s | %s |\n",
			prefix, name, optional, kind, strings.ReplaceAll(property.Description, "|", `\|`))
		if property.Items != nil {
			rows.WriteString(argumentRows(property.Items, name+"[].", text))
		}
	}
	return rows.String()
}

func TestMain(m *testing.M) { servertest.Main(m) }

func TestEveryToolHasItsUses(t *testing.T) {
	running, err := server.New(t.Context(), t.TempDir(), server.Options{Private: true})
	testenv.Must(t, err)
	defer running.Close()
	for _, declared := range running.Tools() {
		if declared.Uses == "" {
			t.Errorf("%s has no Uses, so search would hardly find it", declared.Name)
		}
	}
}
