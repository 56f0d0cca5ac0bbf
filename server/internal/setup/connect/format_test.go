package connect

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

func TestJSONFollowsTheFilesLayout(t *testing.T) {
	for before, want := range map[string]string{
		"":        "{\n  \"s\": {\n    \"deskhand\": {\n      \"url\": \"u\"\n    }\n  }\n}\n",
		"// mine": "// mine\n{\n  \"s\": {\n    \"deskhand\": {\n      \"url\": \"u\"\n    }\n  }\n}\n",
		`{"a":1}`: `{"s":{"deskhand":{"url":"u"}},"a":1}`,
		"{\n\t\"s\": { // mine\n\t\t\"a\": {},\n\t},\n}": "{\n\t\"s\": { // mine\n\t\t\"deskhand\": {\n" +
			"\t\t\t\"url\": \"u\"\n\t\t},\n\t\t\"a\": {},\n\t},\n}",
		"{\n \"s\": {}\n} // end": "{\n \"s\": {\n  \"deskhand\": {\n   \"url\": \"u\"\n  }\n " +
			"}\n} // end",
		`{"s":null}`: `{"s":{"deskhand":{"url":"u"}}}`,
		`{"s":{"deskhand":{"command":"x",/*c*/"timeout":5,"args":7}}}`: `{"s":{"deskhand":{"url":"u",/*c*/"timeout":5}}}`,
	} {
		if got, err := jsonFormat("s").put(before, entry{URL: "u"}); err != nil || got != want {
			t.Errorf("%q became\n%s\nwant\n%s\n%v", before, got, want, err)
		}
	}
}

func TestTOMLKeepsWhatTheUserSet(t *testing.T) {
	const added = "[s.deskhand]\nurl = \"u\"\n"
	for before, want := range map[string]string{
		"":                              added,
		"a = '''\n[s.deskhand]\n''' #c": "a = '''\n[s.deskhand]\n''' #c\n\n" + added,
		"[ s . \"deskhand\" ] # c\ncommand = 'x'\nargs = [\n 'a',\n]\nenabled = true\n[s.deskhand.env]\nA = 'b'\n" +
			"[s.deskhand.tools.x]\nok = 1\n": "[ s . \"deskhand\" ] # c\nurl = \"u\"\nenabled = true\n" +
			"[s.deskhand.tools.x]\nok = 1\n",
		"[s]\ndeskhand = { url = 'old', enabled = false }\nb.url = 'b'\n": "[s]\nb.url = 'b'\n\n" + added +
			"enabled = false\n",
		"s.deskhand.url = 'old'\ns.deskhand.tools.x = 1\n": added + "tools.x = 1\n",
	} {
		if got, err := tomlFormat("s").put(before, entry{URL: "u"}); err != nil || got != want {
			t.Errorf("%q became\n%s\nwant\n%s\n%v", before, got, want, err)
		}
	}
}

// meaning is what a text says, but for Deskhand's entry.
func meaning(t rapid.TB, f format, text string) (root map[string]any) {
	var err error
	if f == tomlFormat("s") {
		err = toml.Unmarshal([]byte(text), &root)
	} else if standard, parseErr := hujson.Standardize([]byte(withObject(text) + "\n")); parseErr != nil {
		err = parseErr
	} else {
		decoder := json.NewDecoder(strings.NewReader(string(standard)))
		decoder.UseNumber()
		err = decoder.Decode(&root)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	servers, _ := root["s"].(map[string]any)
	delete(servers, serverName)
	if len(servers) == 0 {
		delete(root, "s")
	}
	if len(root) == 0 {
		return nil
	}
	return root
}

// checkEdits puts an entry into a text that can be read, and takes it out again.
func checkEdits(t rapid.TB, f format, text string) {
	wanted := entry{URL: "http://u/?a&b", Headers: map[string]string{"A b": `"é\`}, Args: []string{"x"}}
	added, err := f.put(text, wanted)
	if got, _, readErr := f.read(added); err != nil || readErr != nil || !got.equal(wanted) {
		t.Fatalf("%q became %q: %v, %v", text, added, err, readErr)
	}
	if again, _ := f.put(added, wanted); again != added {
		t.Fatalf("a second put made %q of %q", again, added)
	}
	removed, err := f.remove(added)
	if _, present, readErr := f.read(removed); err != nil || readErr != nil || present {
		t.Fatalf("%q became %q: %v, %v", added, removed, err, readErr)
	}
	for _, edited := range []string{added, removed} {
		if !reflect.DeepEqual(meaning(t, f, edited), meaning(t, f, text)) {
			t.Fatalf("%q says something else than %q", edited, text)
		}
	}
}

func drawObject(t *rapid.T, depth int) string {
	gap := rapid.SampledFrom([]string{"", " ", "\n  ", "\n\t", " // c,\n", "/* } */", "/*\n*/"})
	var members []string
	for range rapid.IntRange(0, 3).Draw(t, "members") {
		name := rapid.SampledFrom([]string{"s", "deskhand", "url", "a"}).Draw(t, "name")
		value := rapid.SampledFrom([]string{"null", `"//"`, "[1,]"}).Draw(t, "value")
		if depth > 0 && (name == "s" || rapid.Bool().Draw(t, "nested")) {
			value = drawObject(t, depth-1)
		}
		members = append(members, gap.Draw(t, "gap")+`"`+name+`":`+gap.Draw(t, "gap")+value+gap.Draw(t, "gap"))
	}
	if len(members) > 0 && rapid.Bool().Draw(t, "trailing comma") {
		members = append(members, "")
	}
	return "{" + strings.Join(members, ",") + gap.Draw(t, "gap") + "}"
}

func TestJSONEditsTouchNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawObject(t, 3)
		f := jsonFormat("s")
		checkEdits(t, f, text)
		if _, present, _ := f.read(text); present || strings.Contains(text, "null") {
			return
		}
		added, _ := f.put(text, entry{URL: "u"})
		var same int
		for same < len(text) && text[same] == added[same] {
			same++
		}
		if !strings.HasSuffix(added, text[same:]) {
			t.Fatalf("%q is not %q with one insertion", added, text)
		}
	})
}

func FuzzEdits(f *testing.F) {
	f.Add(`{"s":{"a":1, /* c */ "deskhand":{"url":"x",}}}`)
	f.Add("x = 1\n[s.a]\nurl = 'a'\n[s.deskhand]\nurl = 'b' # c\n[s.deskhand.env]\nA = 'b'\n")
	f.Add("[s]\ndeskhand = { url = 'b', n = 1 }")
	f.Fuzz(func(t *testing.T, text string) {
		for _, syntax := range []format{jsonFormat("s"), tomlFormat("s")} {
			// NaN equals nothing, and an array of tables is refused only as it is saved.
			_, _, err := syntax.read(text)
			if err == nil && !strings.Contains(text, "nan") && !strings.Contains(text, "[[") {
				checkEdits(t, syntax, text)
			}
		}
	})
}
