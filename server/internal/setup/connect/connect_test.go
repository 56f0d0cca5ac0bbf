package connect_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

// user has a home of their own, and a running Deskhand.
type user struct {
	*servertest.Fixture
	t   *testing.T
	env []string
}

func newUser(t *testing.T) user {
	u := user{Fixture: servertest.Start(t, servertest.Options{}), t: t}
	for _, name := range control.AppVariables {
		u.env = append(u.env, name+"=")
	}
	u.env = append(u.env, "HOME="+u.Outside, "USERPROFILE="+u.Outside)
	return u
}

func (u user) app(id string) control.App {
	apps, err := u.Operator.Apps(u.t.Context(), u.env...)
	testenv.Must(u.t, err)
	return apps[slices.IndexFunc(apps, func(a control.App) bool { return a.ID == id })]
}

func (u user) connect(id string) control.AppChange {
	u.t.Helper()
	change, err := u.Operator.Connect(u.t.Context(), id, u.env...)
	if err != nil || change.Connection != control.Connected {
		u.t.Fatalf("%+v: %v", change, err)
	}
	return change
}

func (u user) disconnect(id string) {
	u.t.Helper()
	change, err := u.Operator.Disconnect(u.t.Context(), id, u.env...)
	if err != nil || !change.Changed || change.Connection != control.NotConnected {
		u.t.Fatalf("%+v: %v", change, err)
	}
}

func (u user) put(path, content string) {
	testenv.Must(u.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(u.t, os.WriteFile(path, []byte(content), 0o644))
}

func (u user) get(path string) string {
	content, err := os.ReadFile(path)
	testenv.Must(u.t, err)
	return string(content)
}

var secretPattern = regexp.MustCompile(`dh_\w{40}`)

func TestEachAppGetsItsEntryAndAWorkingToken(t *testing.T) {
	u := newUser(t)
	const headers = `"headers":{"Authorization":"BearerT"}`
	for id, want := range map[string]string{
		"claude-code": `{"mcpServers":{"deskhand":{"type":"http","url":"U",` + headers + `}}}`,
		"cursor":      `{"mcpServers":{"deskhand":{"url":"U",` + headers + `}}}`,
		"vscode":      `{"servers":{"deskhand":{"type":"http","url":"U",` + headers + `}}}`,
		"gemini":      `{"mcpServers":{"deskhand":{"httpUrl":"U",` + headers + `}}}`,
		"windsurf":    `{"mcpServers":{"deskhand":{"serverUrl":"U",` + headers + `}}}`,
		"zed":         `{"context_servers":{"deskhand":{"url":"U",` + headers + `}}}`,
		"codex":       `[mcp_servers.deskhand]url="U"http_headers={"Authorization"="BearerT"}`,
	} {
		printed, err := u.Operator.AppEntry(t.Context(), id, u.env...)
		_, missing := u.Operator.Token(t.Context(), id)
		if err != nil || missing == nil || u.app(id).Connection != control.NotConnected {
			t.Fatalf("printing the entry of %s did something: %v", id, err)
		}
		text := u.get(u.connect(id).ConfigPath)
		secret := secretPattern.FindString(text)
		if got := strings.NewReplacer(" ", "", "\n", "", u.URL(), "U", secret, "T").Replace(text); got != want {
			t.Errorf("%s has %s", id, text)
		}
		if strings.Replace(printed.Text, "YOUR_TOKEN", secret, 1) != text {
			t.Errorf("%s was printed as %s", id, printed.Text)
		}
		if again := u.connect(id); again.Changed || !again.Installed || !again.LastSeen.IsZero() {
			t.Errorf("connecting again gave %+v", again)
		}
		u.Connect(secret, "").OK("server_health", nil)
		if u.app(id).LastSeen.IsZero() {
			t.Errorf("%s has not been seen", id)
		}
		u.disconnect(id)
		if token, err := u.Operator.Token(t.Context(), id); err != nil || token.RevokedAt.IsZero() {
			t.Errorf("the token is %+v: %v", token, err)
		}
	}
	text := u.get(u.connect("claude-desktop").ConfigPath)
	if !strings.Contains(text, `"--client"`) || secretPattern.MatchString(text) {
		t.Errorf("Claude Desktop has %s", text)
	}
}

func TestTheRestOfTheFileStaysByteForByte(t *testing.T) {
	u := newUser(t)
	const json = "// café\n{\n\t\"theme\": \"x\", // mine\n}\n"
	const toml = "# café\nmodel = 'm'\n\n[mcp_servers.other]\ncommand = 'x'"
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(json))
	for id, contents := range map[string][]string{
		"zed":   {json, "\uFEFF" + crlf(json), utf16, strings.Replace(json, "é", "\xe9", 1), "", "{ }"},
		"codex": {toml, "\uFEFF" + crlf(toml)},
	} {
		path := u.app(id).ConfigPath
		for _, before := range contents {
			u.put(path, before)
			change := u.connect(id)
			after := u.get(path)
			var same int
			for same < len(before) && before[same] == after[same] {
				same++
			}
			if !strings.HasSuffix(after, before[same:]) ||
				strings.Contains(before, "\r") && strings.Count(after, "\r") != strings.Count(after, "\n") {
				t.Errorf("%q became %q", before, after)
			}
			if backup := u.get(change.Backup); backup != before {
				t.Errorf("the backup of %q is %q", before, backup)
			}
			u.disconnect(id)
			if u.get(path) != before {
				t.Errorf("%q came back as %q", before, u.get(path))
			}
		}
	}
	if backups, _ := os.ReadDir(filepath.Join(u.Home, "backups", "zed")); len(backups) != 5 {
		t.Errorf("%d backups are kept", len(backups))
	}
}

func TestDisconnectKeepsLaterEdits(t *testing.T) {
	u := newUser(t)
	path := u.app("cursor").ConfigPath
	const before = "{\n  \"mcpServers\": {\n    \"old\": {}\n  }\n}\n"
	u.put(path, before)
	u.connect("cursor")
	u.put(path, strings.Replace(u.get(path), "old", "new", 1))
	u.disconnect("cursor")
	if u.get(path) != strings.Replace(before, "old", "new", 1) {
		t.Error(u.get(path))
	}
}

func TestDisconnectRevokesATokenWhoseEntryHasGone(t *testing.T) {
	u := newUser(t)
	u.put(u.connect("cursor").ConfigPath, "{}")
	_, err := u.Operator.Disconnect(t.Context(), "cursor", u.env...)
	testenv.Must(t, err)
	if token, err := u.Operator.Token(t.Context(), "cursor"); err != nil || token.RevokedAt.IsZero() {
		t.Errorf("%+v: %v", token, err)
	}
}

func TestAnEntryWrittenByHandKeepsItsLimitsAndValues(t *testing.T) {
	u := newUser(t)
	narrow, err := u.Operator.CreateToken(t.Context(), control.Token{
		Name:        "narrow",
		TokenLimits: control.TokenLimits{MaxMode: control.ModeAsk},
	})
	testenv.Must(t, err)
	for id, entry := range map[string]string{
		"cursor":         `{"url":"x","headers":{"N":5,"Authorization":"Bearer ` + narrow.Secret + `"}}`,
		"claude-desktop": `{"command":"x","args":["stdio","--client","narrow"],"env":{"N":5}}`,
	} {
		path := u.app(id).ConfigPath
		u.put(path, `{"mcpServers":{"deskhand":`+entry+`}}`)
		notes := strings.Join(u.connect(id).Notes, " ")
		token, err := u.Operator.Token(t.Context(), id)
		if err != nil || token.MaxMode != control.ModeAsk || !strings.Contains(notes, "client narrow") {
			t.Errorf("%+v, %q: %v", token, notes, err)
		}
		if !strings.Contains(u.get(path), `"N":"5"`) {
			t.Error(u.get(path))
		}
	}
}

func TestAConfigThatDoesNotParseIsLeftAlone(t *testing.T) {
	u := newUser(t)
	for _, test := range []struct{ id, content, reason string }{
		{"cursor", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", "[]", "not a JSON object"},
		{"cursor", `{"mcpServers": []}`, "not an object"},
		{"cursor", "\x00\x01\x02\x00\x00\x00\xff", "not text"},
		{"codex", "a = 1\nb = ", "line 2"},
		{"codex", "mcp_servers = {}", "inline table"},
	} {
		path := u.app(test.id).ConfigPath
		u.put(path, test.content)
		_, err := u.Operator.Connect(t.Context(), test.id, u.env...)
		app := u.app(test.id)
		if err == nil || !strings.Contains(err.Error(), test.reason) || app.Connection != control.Unreadable ||
			app.Problem != err.Error() {
			t.Errorf("%q gave %v and %+v", test.content, err, app)
		}
		if _, err := u.Operator.Token(t.Context(), test.id); err == nil || u.get(path) != test.content {
			t.Errorf("%q was not left alone", test.content)
		}
	}
}

func TestMendingKeepsTheTokenItsLimitsAndTheUsersSettings(t *testing.T) {
	u := newUser(t)
	narrow := u.NewClient(control.Token{
		Name:        "cursor",
		TokenLimits: control.TokenLimits{Permissions: []control.Permission{control.Read}},
	})
	path := u.app("cursor").ConfigPath
	const entry = `{"mcpServers":{"deskhand":{"url":"U","timeout":9,"headers":{"Authorization":"Bearer T","X-Mine":"1"}}}}`
	u.put(path, strings.NewReplacer(`"U"`, `"http://127.0.0.1:1/mcp"`, " T", " "+narrow.Secret).Replace(entry))
	if app := u.app("cursor"); app.Connection != control.Outdated || !strings.Contains(app.Problem, u.URL()) {
		t.Errorf("%+v", app)
	}
	u.connect("cursor")
	if u.get(path) != strings.NewReplacer(`"U"`, `"`+u.URL()+`"`, " T", " "+narrow.Secret).Replace(entry) {
		t.Error(u.get(path))
	}

	_, err := u.Operator.RevokeToken(t.Context(), "cursor")
	if app := u.app("cursor"); err != nil || !strings.Contains(app.Problem, "revoked") {
		t.Errorf("%+v: %v", app, err)
	}
	u.connect("cursor")
	u.Connect(secretPattern.FindString(u.get(path)), "").
		Fails(fault.Denied, "write_file", servertest.Args{"path": "a", "content": "b"})
}

func TestAFailedWriteLeavesTheOldTokenWorking(t *testing.T) {
	u := newUser(t)
	old := u.NewClient(control.Token{Name: "cursor"})
	path := u.app("cursor").ConfigPath
	u.put(path, "{}")
	testenv.Must(t, os.Chmod(path, 0o444))
	_, err := u.Operator.Connect(t.Context(), "cursor", u.env...)
	if err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
	old.OK("server_health", nil)
}

func TestALinkedConfigStaysALinkAndBecomesPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege, and there are no modes")
	}
	u := newUser(t)
	target := u.Write("dotfiles/claude.json", "{}")
	link := u.app("claude-code").ConfigPath
	testenv.Must(t, os.Symlink(target, link))
	notes := strings.Join(u.connect("claude-code").Notes, "\n")
	info, statErr := os.Stat(target)
	content, readErr := os.ReadFile(target)
	to, err := os.Readlink(link)
	if err != nil || statErr != nil || readErr != nil || to != target || info.Mode() != 0o600 ||
		!bytes.Contains(content, []byte("dh_")) {
		t.Errorf("the link leads to %q, which is %v with %s", to, info, content)
	}
	if !strings.Contains(notes, target) || !strings.Contains(notes, "only you") {
		t.Error(notes)
	}
}
