//go:build !headless

package pages

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
)

// flip presses the switch in the row of a label.
func (u *user) flip(label string) {
	at := u.place(label).AddXY(0, 8)
	at.X = u.window.frame.Canvas().Size().Width - margin - 40
	u.tap(at)
}

func TestTheFormOfANewServer(t *testing.T) {
	got, _ := parseServerForm(" a ", `"C:\Program Files\x.exe" --dir="a b" 'c "d"' ""`, "KEY=a:b\r\n\n")
	want := control.ServerEntry{
		Name:    "a",
		Command: `C:\Program Files\x.exe`,
		Args:    []string{"--dir=a b", `c "d"`, ""},
		Env:     map[string]string{"KEY": "a:b"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	got, _ = parseServerForm("a", "https://example.com/mcp", "Authorization: Bearer x==")
	if got.URL == "" || got.Headers["Authorization"] != "Bearer x==" {
		t.Errorf("got %+v", got)
	}
	if _, ok := parseServerForm("a", "b", "no value"); ok {
		t.Error("a line without a value was taken")
	}
}

func TestTheTunnelsSwitch(t *testing.T) {
	t.Setenv("CONTROL_PLANE_API_KEY", "")
	u := newUser(t)
	// With a binary of the user's own, nothing is downloaded.
	must(t, link.ErrorOf(u.link.Client.ChangeTunnel(u.link.Ctx, control.TunnelChange{
		Binary: new(filepath.Join(u.home, "no-client")),
	})))
	u.window.open(settingsPage)
	u.flip("Let ChatGPT in")
	u.press("Turn on")
	u.sees("The tunnel has no id")
	u.enter("tunnel_", "tunnel_"+strings.Repeat("a", 32))
	u.sees("The tunnel has no key")
	u.enter("sk-", "sk-of-the-test")
	u.sees("It is in a private file")
	u.flip("Let ChatGPT in")
	u.await("it is off", func() bool { return get(u, (*control.Client).Tunnel).State == control.TunnelOff })
}
