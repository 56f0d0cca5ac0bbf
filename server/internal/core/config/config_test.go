package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func open(t *testing.T, content string, flags Overrides) (*Live, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.json"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(home, flags)
}

const ordinary = "// my settings\r\n{\r\n  \"mode\": \"ask\", /* for now */\r\n  \"approval_wait\": 5,\r\n}"

func TestOrdinaryFilesJustWork(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ordinary)
	for _, content := range []string{ordinary, "\uFEFF" + ordinary, utf16, ordinary + " // no line end"} {
		live, err := open(t, content, Overrides{})
		if err != nil || live.Current().Mode != control.ModeAsk || live.Current().ApprovalWait != 5*time.Second {
			t.Errorf("%q: %v", content, err)
		}
	}
}

var broken = map[string]string{
	"{\n\"mode\": ask}":                  "line 2",
	"{\n\n\"listen\": 8765}":             "line 3: listen cannot be a JSON number",
	`[]`:                                 "one JSON object",
	`{"mode": "ask", "mode": "trust"}`:   "given twice",
	`{"mode": "yolo"}`:                   `not "yolo"`,
	`{"profile": "all"}`:                 `not "all"`,
	`{"workspace": []}`:                  `the nearest is "workspaces"`,
	`{"workspaces": ["src"]}`:            "not an absolute path",
	`{"workspaces": ["~/.."]}`:           "too wide",
	`{"workspaces": ["~"]}`:              "too wide",
	`{"workspaces": [{"readonly": 1}]}`:  "read_only",
	`{"listen": "0.0.0.0:8765"}`:         "loopback",
	`{"listen": ":8765"}`:                "loopback",
	`{"panel_listen": "127.0.0.1:http"}`: "an address and a port",
	`{"approval_wait": "-1s"}`:           "approval_wait",
}

func TestBrokenFilesNameTheCause(t *testing.T) {
	for content, want := range broken {
		_, err := open(t, content, Overrides{})
		if fault.CodeOf(err) != fault.BadConfig || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "config.json") {
			t.Errorf("%s gave %v, want %q", content, err, want)
		}
	}
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	for _, test := range [][3]string{{"", "", "git"}, {"", "minimal", "minimal"}, {"full", "minimal", "full"}} {
		t.Setenv("MCP_TOOL_PROFILE", test[1])
		live, err := open(t, `{"profile": "git"}`, Overrides{Profile: test[0]})
		if err != nil || live.Current().Profile != test[2] {
			t.Errorf("%q: %v", test, err)
		}
	}
}

func TestEditsKeepCommentsAndBeatTheFlag(t *testing.T) {
	live, err := open(t, ordinary, Overrides{Mode: control.ModeTrust})
	if err != nil {
		t.Fatal(err)
	}
	kept := t.TempDir()
	dropped := t.TempDir()
	for _, workspace := range []control.Workspace{{Path: dropped}, {Path: kept}, {Path: kept, ReadOnly: true}} {
		if _, err := live.AddWorkspace(t.Context(), workspace); err != nil {
			t.Fatal(err)
		}
	}
	if err := live.RemoveWorkspace(t.Context(), dropped); err != nil || live.Current().Mode != control.ModeTrust {
		t.Fatal(err)
	}
	if err := live.SetMode(t.Context(), control.ModeReadonly); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(live.path)
	reopened, err := Open(filepath.Dir(live.path), Overrides{})
	if err != nil || !strings.Contains(string(saved), "// my settings") ||
		!strings.Contains(string(saved), "/* for now */") {
		t.Fatalf("%s: %v", saved, err)
	}
	for _, c := range []*Config{live.Current(), reopened.Current()} {
		if c.Mode != control.ModeReadonly || len(c.Workspaces) != 1 || !c.Workspaces[0].ReadOnly {
			t.Errorf("%+v", c)
		}
	}
}

func TestStricterModeHoldsWhileTheFileIsBroken(t *testing.T) {
	live, _ := open(t, `{"mode": "trust"}`, Overrides{})
	if err := os.WriteFile(live.path, []byte("{oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := live.SetMode(t.Context(), control.ModeReadonly)
	saved, _ := os.ReadFile(live.path)
	if err == nil || live.Current().Mode != control.ModeReadonly || string(saved) != "{oops" {
		t.Errorf("the mode is %s and the file %s: %v", live.Current().Mode, saved, err)
	}
	if err := live.SetMode(t.Context(), control.ModeTrust); err == nil || live.Current().Mode != control.ModeReadonly {
		t.Errorf("a failed change left the mode %s", live.Current().Mode)
	}
}

func FuzzEditKeepsAFileReadable(f *testing.F) {
	f.Add(ordinary)
	for content := range broken {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		before, err := parse([]byte(content))
		if err != nil {
			return
		}
		edited, err := applyPatch([]byte(content), []patchOp{{Op: "add", Path: "/mode", Value: "ask"}})
		after, parseErr := parse(edited)
		before.Mode = control.ModeAsk
		if err != nil || parseErr != nil || fmt.Sprint(after) != fmt.Sprint(before) {
			t.Fatalf("it became %q: %v, %v", edited, err, parseErr)
		}
	})
}
