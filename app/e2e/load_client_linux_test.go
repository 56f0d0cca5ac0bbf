package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
)

var protocols = []string{"2025-11-25", "2026-07-28"}

// line is a client's own connections.
type line struct {
	*http.Transport
	secret string
}

func newLine(secret string) line { return line{new(http.Transport), secret} }

func (l line) RoundTrip(request *http.Request) (*http.Response, error) {
	return l.Transport.RoundTrip(bearer(l.secret).sign(request))
}

// files is the content of a client's files, by their path in the workspace.
type files map[string]string

// client works in a repository of its own and in what all share, and knows what each reply must be.
type client struct {
	caller
	load           *load
	name, protocol string
	line           line
	random         *rand.Rand
	// outages is the load's count when it connected.
	outages int64

	files, committed files
	// lastChange is the operation that led here from before, or "" if it is not known.
	lastChange string
	before     files
	// count is its line in the ledger, and note its section of the notes.
	count  int
	note   string
	serial int
	// marks gets a line from each command, job and workflow that it runs.
	marks string
	runs  int
}

func (l *load) newClient(number int) *client {
	t := l.in.t
	name := fmt.Sprintf("c%02d", number)
	c := &client{
		caller:   caller{t: t},
		load:     l,
		name:     name,
		protocol: protocols[number%2],
		random:   rand.New(rand.NewPCG(11, uint64(number))),
		line:     newLine(query[control.Token](l.in, "token", "create", "--name", name).Secret),
		files:    files{},
		marks:    filepath.Join(t.TempDir(), "marks"),
	}
	for _, path := range c.paths()[:3] {
		c.files[path] = c.newText()
		l.in.write(path, c.files[path])
	}
	c.committed = maps.Clone(c.files)
	setUp := exec.Command("sh", "-c", "git init -q && git config user.name load && git config user.email "+
		"load@example.test && git add . && git commit -qm first")
	setUp.Dir = l.in.path(name)
	setUp.Env = l.in.env
	must(t, setUp.Run())
	c.connect()
	t.Cleanup(func() { _ = c.session.Close() }) // its server may be gone
	return c
}

// connect waits until the server is back, and starts a new session.
func (c *client) connect() {
	c.load.serving.RLock()
	defer c.load.serving.RUnlock()
	c.line.CloseIdleConnections()
	if c.session != nil {
		_ = c.session.Close() // its server may be gone
	}
	session, err := dial(c.t.Context(), c.load.status.MCPURL, c.line, c.protocol)
	c.expect(err == nil, "it cannot connect: %v", err)
	c.session, c.outages = session, c.load.outages.Load()
}

// expect ends this client's work, and with it the test, if something does not hold.
func (c *client) expect(holds bool, format string, args ...any) {
	c.t.Helper()
	if !holds {
		c.t.Errorf(c.name+": "+format, args...)
		runtime.Goexit()
	}
}

func (c *client) work(untilCalls int64) {
	var total int
	for _, task := range mix {
		total += task.weight
	}
	for c.load.calls.Load() < untilCalls && !c.t.Failed() {
		lot := c.random.IntN(total)
		for _, task := range mix {
			lot -= task.weight
			if lot < 0 {
				task.do(c)
				break
			}
		}
	}
}

// send makes a call once. If a restart has cut it short, the server is back by the time that it says so.
func (c *client) send(tool string, arguments args) (got answer, cut bool) {
	c.t.Helper()
	before := c.load.outages.Load()
	got, err := c.try(tool, arguments)
	c.load.calls.Add(1)
	cancelled := slices.ContainsFunc(got.Errors, func(e fault.Error) bool { return e.Code == fault.Cancelled })
	interrupted := tool == "code_execution" && got.Data.Status == control.JobInterrupted
	if err == nil && !cancelled && !interrupted {
		return got, false
	}
	if err != nil { // its session or connection may be from before one
		before = c.outages
	}
	c.expect(before%2 == 1 || c.load.outages.Load() != before, "%s got no answer, though the server ran: %v %s",
		tool, err, got.head)
	c.load.lost.Add(1)
	c.connect()
	return got, true
}

// insist repeats a call, which must be safe to repeat, until it is answered.
func (c *client) insist(tool string, arguments args) answer {
	c.t.Helper()
	for {
		if got, cut := c.send(tool, arguments); !cut {
			return got
		}
	}
}

// obtain is insist for a call that must succeed.
func (c *client) obtain(tool string, arguments args) answer {
	c.t.Helper()
	got := c.insist(tool, arguments)
	c.expect(got.OK, "%s %v failed: %s", tool, arguments, got.head)
	return got
}

func (c *client) fetch(path string) string {
	got := c.insist("read_file", args{"path": path})
	if !got.OK && got.Errors[0].Code == fault.NotFound {
		return absent
	}
	c.expect(got.OK, "%s cannot be read: %s", path, got.head)
	return got.output
}

// change makes a call that gives files new content, all or none. Without a reply, it looks which.
func (c *client) change(tool string, arguments args, to files) {
	c.t.Helper()
	got, made := c.changeSome(tool, arguments, to)
	c.expect(made == len(to) || made == 0, "%s made %d of its %d changes: %s", tool, made, len(to), got.head)
	c.expect(got.OK || got.head == "" || made == 0, "%s made its changes, but said: %s", tool, got.head)
}

// changeSome is change for a call that may be cut short between two files.
func (c *client) changeSome(tool string, arguments args, to files) (got answer, made int) {
	c.t.Helper()
	got, cut := c.send(tool, arguments)
	c.expect(cut || got.OK, "%s %v failed: %s", tool, arguments, got.head)
	c.before = maps.Clone(c.files)
	c.lastChange = ""
	if !cut {
		c.lastChange = got.Data.OperationID
	}
	for path, content := range to {
		if cut {
			found := c.fetch(path)
			if found == c.files.at(path) {
				continue
			}
			c.expect(found == content, "after %s, %s is neither old nor new: %q", tool, path, found)
		}
		made, c.files[path] = made+1, content
		if content == absent {
			delete(c.files, path)
		}
	}
	return got, made
}

func (f files) at(path string) string {
	if content, present := f[path]; present {
		return content
	}
	return absent
}

func (c *client) paths() (paths []string) {
	for i := range 6 {
		paths = append(paths, fmt.Sprintf("%s/f%d.txt", c.name, i))
	}
	return paths
}

// somePaths are those of its files, in a random order. There are two at least.
func (c *client) somePaths() []string {
	paths := slices.Sorted(maps.Keys(c.files))
	c.random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	return paths
}

// newLine is like no other line of any client's.
func (c *client) newLine() string {
	c.serial++
	return fmt.Sprintf("%s line %d, tag%d;\n", c.name, c.serial, c.random.IntN(8))
}

func (c *client) newText() string {
	var text strings.Builder
	for range 1 + c.random.IntN(40) {
		text.WriteString(c.newLine())
	}
	return text.String()
}

func (c *client) verify() {
	for _, path := range c.paths() {
		c.load.in.wantFile(path, c.files.at(path))
	}
	if entries, _ := os.ReadDir(c.load.in.path(c.name)); len(entries) != len(c.files)+1 {
		c.t.Errorf("%s has left %v", c.name, entries)
	}
	if runs := marked(c.marks); runs != c.runs {
		c.t.Errorf("%s ran %d commands, but %d left their mark", c.name, c.runs, runs)
	}
}
