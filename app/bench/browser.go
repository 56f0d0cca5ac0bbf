package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/testenv/site"
)

const playwrightVersion = "0.0.86"

var browserMeasures = []measure{
	browserMeasure("browser-form", signInOurs, signInTheirs),
	browserMeasure("browser-5000-rows", refundOurs, refundTheirs),
}

// surfer plays an agent: it reads each reply, and takes its refs from there.
type surfer struct {
	ctx     context.Context
	session *session
	site    string
	// dir is where the peer's links to its snapshots lead.
	dir   string
	bytes int
	last  string
	err   error
}

func (s *surfer) call(tool string, args arguments) {
	if s.err != nil {
		return
	}
	s.last, s.err = s.session.text(s.ctx, tool, args)
	s.bytes += len(s.last)
}

var snapshotLink = regexp.MustCompile(`\[Snapshot\]\((.*)\)`)

// follow reads the snapshot that the peer's last reply links to, as an agent must to go on.
func (s *surfer) follow() {
	if link := snapshotLink.FindStringSubmatch(s.last); link != nil && s.err == nil {
		var content []byte
		content, s.err = os.ReadFile(filepath.Join(s.dir, link[1]))
		s.last = string(content)
		s.bytes = s.bytes + len(content)
	}
}

// ref finds the first that follows a text in the last reply. Both sides write it in brackets.
func (s *surfer) ref(after string) string {
	_, rest, _ := strings.Cut(s.last, after)
	found := regexp.MustCompile(`\[(?:ref=)?(\w*e\d+)\]`).FindStringSubmatch(rest)
	if found == nil {
		s.want(after + " with a ref")
		return ""
	}
	return found[1]
}

func (s *surfer) want(text string) {
	if s.err == nil && !strings.Contains(s.last, text) {
		s.err = fmt.Errorf("want %q in %.600q", text, s.last)
	}
}

const saved = "Saved {Ada Lovelace 1 Main St Lima Peru true}"

// address is the form's fields: the peer's word for each one's kind, its name and its value.
var address = [][3]string{
	{"textbox", "Full name", "Ada Lovelace"}, {"textbox", "Street", "1 Main St"}, {"textbox", "City", "Lima"},
	{"combobox", "Country", "Peru"}, {"checkbox", "Wrap as a gift", "true"},
}

var account = [][3]string{{"textbox", "Email", site.Email}, {"textbox", "Password", site.Password}}

// signIn makes the same five calls on both sides.
func signIn(
	s *surfer,
	open, fill string,
	field func(ref string, f [3]string) arguments,
	click func(ref string) arguments,
) {
	s.call(open, arguments{"url": s.site + "/signed-out"})
	for i, form := range [][][3]string{account, address} {
		s.follow()
		var fields []arguments
		for _, f := range form {
			fields = append(fields, field(s.ref(fmt.Sprintf("%s %q", f[0], f[1])), f))
		}
		button := s.ref([]string{`button "Sign in"`, `button "Save"`}[i])
		s.call(fill, arguments{"fields": fields})
		s.call("browser_click", click(button))
	}
	s.follow()
	s.want(saved)
}

func signInOurs(s *surfer) {
	signIn(s, "browser_open_page", "browser_fill",
		func(ref string, f [3]string) arguments { return arguments{"ref": ref, "text": f[2]} },
		func(ref string) arguments { return arguments{"ref": ref} })
}

func signInTheirs(s *surfer) {
	signIn(s, "browser_navigate", "browser_fill_form",
		func(ref string, f [3]string) arguments {
			return arguments{"target": ref, "type": f[0], "name": f[1], "value": f[2]}
		},
		func(ref string) arguments { return arguments{"target": ref} })
}

func refundOurs(s *surfer) {
	s.call("browser_open_page", arguments{"url": s.site + "/orders", "query": "A-4321"})
	s.want("Customer 247")
	s.call("browser_click", arguments{"ref": s.ref(`button "Refund"`)})
	s.want("Refunded A-4321")
}

// refundTheirs reads neither of the page's snapshots, and searches instead.
func refundTheirs(s *surfer) {
	s.call("browser_navigate", arguments{"url": s.site + "/orders"})
	s.call("browser_find", arguments{"text": "A-4321"})
	s.want("Customer 247")
	s.call("browser_click", arguments{"target": `tr:has-text("A-4321") button`}) // what it found ends before the button
	s.call("browser_find", arguments{"text": "Refunded"})
	s.want("Refunded A-4321")
}

func browserMeasure(name string, ours, theirs func(*surfer)) measure {
	return measure{
		name:        name,
		atMost:      0.7,
		bytesAtMost: 0.5,
		rounds:      3,
		prepare: func(ctx context.Context, b *bench) (contest, error) {
			pages, err := site.New()
			if err != nil {
				return contest{}, err
			}
			server := httptest.NewServer(pages)
			b.stops = append(b.stops, server.Close)
			dir, err := b.folder()
			if err != nil {
				return contest{}, err
			}
			deskhand, err := b.serve(ctx, dir, "--mode", "trust")
			peer, peerErr := b.playwright(ctx, dir)
			c := contest{peer: "@playwright/mcp " + playwrightVersion, bytes: new([2]int)}
			play := func(side int, connected *session, task func(*surfer)) func() error {
				return func() error {
					s := surfer{ctx: ctx, session: connected, site: server.URL, dir: dir}
					task(&s)
					c.bytes[side] = s.bytes
					return s.err
				}
			}
			c.ours, c.theirs = play(0, deskhand, ours), play(1, peer, theirs)
			return c, errors.Join(err, peerErr)
		},
	}
}

// playwright starts the peer with the same Chromium, whose calls home end on loopback.
func (b *bench) playwright(ctx context.Context, dir string) (*session, error) {
	entry, err := b.npmInstall(ctx, "@playwright/mcp", playwrightVersion, "cli.js")
	if err != nil {
		return nil, err
	}
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	b.stops = append(b.stops, deadEnd.Close)
	args := []string{
		entry, "--headless", "--isolated", "--executable-path", chromium, "--proxy-server", deadEnd.URL,
		"--proxy-bypass", "127.0.0.1",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	cmd := exec.CommandContext(ctx, "node", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	return b.connect(ctx, &mcp.CommandTransport{Command: cmd})
}
