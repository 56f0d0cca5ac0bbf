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

// browserAgent plays an agent: it reads each reply, and takes its refs from there.
type browserAgent struct {
	ctx     context.Context
	session *session
	site    string
	// dir is where the peer's links to its snapshots lead.
	dir   string
	bytes int
	last  string
	err   error
}

func (agent *browserAgent) call(tool string, args arguments) {
	if agent.err != nil {
		return
	}
	agent.last, agent.err = agent.session.text(agent.ctx, tool, args)
	agent.bytes += len(agent.last)
}

var snapshotLink = regexp.MustCompile(`\[Snapshot\]\((.*)\)`)

// readSnapshot reads the snapshot that the peer's last reply links to, as an agent must to go on.
func (agent *browserAgent) readSnapshot() {
	if link := snapshotLink.FindStringSubmatch(agent.last); link != nil && agent.err == nil {
		var content []byte
		content, agent.err = os.ReadFile(filepath.Join(agent.dir, link[1]))
		agent.last = string(content)
		agent.bytes += len(content)
	}
}

// ref finds the first ref after a text in the last reply. Both sides write refs in brackets.
func (agent *browserAgent) ref(after string) string {
	_, rest, _ := strings.Cut(agent.last, after)
	found := regexp.MustCompile(`\[(?:ref=)?(\w*e\d+)\]`).FindStringSubmatch(rest)
	if found == nil {
		agent.want(after + " with a ref")
		return ""
	}
	return found[1]
}

func (agent *browserAgent) want(text string) {
	if agent.err == nil && !strings.Contains(agent.last, text) {
		agent.err = fmt.Errorf("want %q in %.600q", text, agent.last)
	}
}

const saved = "Saved {Ada Lovelace 1 Main St Lima Peru true}"

// formField is a field to fill. Its kind is the peer's word for it.
type formField struct{ kind, name, value string }

var address = []formField{
	{"textbox", "Full name", "Ada Lovelace"},
	{"textbox", "Street", "1 Main St"},
	{"textbox", "City", "Lima"},
	{"combobox", "Country", "Peru"},
	{"checkbox", "Wrap as a gift", "true"},
}

var account = []formField{{"textbox", "Email", site.Email}, {"textbox", "Password", site.Password}}

// signIn makes the same five calls on both sides.
func signIn(
	agent *browserAgent,
	open, fill string,
	field func(ref string, f formField) arguments,
	click func(ref string) arguments,
) {
	agent.call(open, arguments{"url": agent.site + "/signed-out"})
	for i, form := range [][]formField{account, address} {
		agent.readSnapshot()
		var fields []arguments
		for _, f := range form {
			ref := agent.ref(fmt.Sprintf("%s %q", f.kind, f.name))
			fields = append(fields, field(ref, f))
		}
		button := agent.ref([]string{`button "Sign in"`, `button "Save"`}[i])
		agent.call(fill, arguments{"fields": fields})
		agent.call("browser_click", click(button))
	}
	agent.readSnapshot()
	agent.want(saved)
}

func signInOurs(agent *browserAgent) {
	signIn(agent, "browser_open_page", "browser_fill",
		func(ref string, f formField) arguments { return arguments{"ref": ref, "text": f.value} },
		func(ref string) arguments { return arguments{"ref": ref} })
}

func signInTheirs(agent *browserAgent) {
	signIn(agent, "browser_navigate", "browser_fill_form",
		func(ref string, f formField) arguments {
			return arguments{"target": ref, "type": f.kind, "name": f.name, "value": f.value}
		},
		func(ref string) arguments { return arguments{"target": ref} })
}

func refundOurs(agent *browserAgent) {
	agent.call("browser_open_page", arguments{"url": agent.site + "/orders", "query": "A-4321"})
	agent.want("Customer 247")
	agent.call("browser_click", arguments{"ref": agent.ref(`button "Refund"`)})
	agent.want("Refunded A-4321")
}

// refundTheirs reads neither of the page's snapshots, and searches instead.
func refundTheirs(agent *browserAgent) {
	agent.call("browser_navigate", arguments{"url": agent.site + "/orders"})
	agent.call("browser_find", arguments{"text": "A-4321"})
	agent.want("Customer 247")
	// what it found ends before the button
	agent.call("browser_click", arguments{"target": `tr:has-text("A-4321") button`})
	agent.call("browser_find", arguments{"text": "Refunded"})
	agent.want("Refunded A-4321")
}

func browserMeasure(name string, ours, theirs func(*browserAgent)) measure {
	return measure{
		name:        name,
		atMost:      0.7,
		bytesAtMost: 0.5,
		rounds:      3,
		prepare: func(ctx context.Context, b *bench) (comparison, error) {
			pages, err := site.New()
			if err != nil {
				return comparison{}, err
			}
			server := httptest.NewServer(pages)
			b.stops = append(b.stops, server.Close)
			dir, err := b.newFolder()
			if err != nil {
				return comparison{}, err
			}
			deskhand, err := b.serve(ctx, dir, "--mode", "trust")
			peer, peerErr := b.playwright(ctx, dir)
			c := comparison{peer: "@playwright/mcp " + playwrightVersion, bytes: new([2]int)}
			play := func(side int, connected *session, task func(*browserAgent)) func() error {
				return func() error {
					agent := browserAgent{ctx: ctx, session: connected, site: server.URL, dir: dir}
					task(&agent)
					c.bytes[side] = agent.bytes
					return agent.err
				}
			}
			c.ours, c.theirs = play(0, deskhand, ours), play(1, peer, theirs)
			return c, errors.Join(err, peerErr)
		},
	}
}

// playwright starts the peer with the same Chromium. A proxy on loopback swallows Chromium's
// own requests.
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
