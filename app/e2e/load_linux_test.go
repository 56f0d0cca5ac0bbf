package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

func TestLoad(t *testing.T) {
	t.Parallel()
	l := newLoad(newInstall(t), 8)
	settled := l.run(1500, 10)

	t.Log("a leak would be seen: these sessions and their connections are left open")
	for range 2 * allowed.goroutines {
		session, err := dial(t.Context(), l.status.MCPURL, newLine(l.secret), protocols[0])
		must(t, err)
		defer session.Close()
	}
	grown := fmt.Sprint(l.usage().beyond(settled))
	if !strings.Contains(grown, "goroutines") || !strings.Contains(grown, "handles") {
		t.Errorf("only this was seen to grow: %s", grown)
	}
}

func TestSoakLoad(t *testing.T) {
	needSoak(t)
	newLoad(newInstall(t), 32).run(100_000, 100)
}

func TestSoakLoadUnderTheRaceDetector(t *testing.T) {
	needSoak(t)
	dir := t.TempDir()
	program := filepath.Join(dir, "deskhand")
	output, err := exec.Command("go", "build", "-race", "-tags", "headless", "-o", program, "deskhand").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	env := []string{"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(dir, "race")}
	l := newLoad(installOf(t, []string{program}, filepath.Clean, env), 32)
	l.shadowed = true
	l.run(20_000, 40)
	l.in.run("quit")
	reports, _ := filepath.Glob(filepath.Join(dir, "race.*"))
	for _, report := range reports {
		text, _ := os.ReadFile(report)
		t.Errorf("%s", text)
	}
}

// load is many clients at work on a server that is disturbed all the while.
type load struct {
	in       *install
	clients  []*client
	secret   string // of the one that watches the config
	panelKey string
	// shadowed says that the race detector's memory hides the program's own.
	shadowed bool

	// serving is held for writing while the server is away.
	serving sync.RWMutex
	server  *process
	status  control.Status
	// outages counts each time that it went, and came back.
	outages atomic.Int64

	calls, lost              atomic.Int64
	quits, restarts, reloads int
}

func newLoad(in *install, clients int) *load {
	testenv.Need(in.t, "git")
	l := &load{in: in, secret: in.newSecret()}
	l.configure("")
	in.write("probe.txt", "")
	in.write("private/key", "")
	l.start()
	for number := range clients {
		l.clients = append(l.clients, l.newClient(number))
	}
	in.write(ledger, l.ledgerText())
	return l
}

func (l *load) start() {
	l.server = l.in.launch("serve", "--mode", "trust", "--profile", "full")
	l.status = l.in.awaitState(control.StateRunning)
}

// run makes the calls in rounds, each with a disturbance at a random moment.
// After the first tenth one process serves, and must not grow. It returns what that one used at last.
func (l *load) run(calls, rounds int) usage {
	t := l.in.t
	began := time.Now()
	random := rand.New(rand.NewPCG(11, uint64(calls)))
	l.panelKey = query[control.PanelKey](l.in, "panel", "key").Key
	var used []usage
	for round := 0; round < rounds && !t.Failed(); round++ {
		goal := int64(calls * (round + 1) / rounds)
		var working sync.WaitGroup
		for _, c := range l.clients {
			working.Go(func() { c.work(goal) })
		}
		moment := goal - random.Int64N(int64(calls/rounds))/2 - int64(calls/rounds/3)
		for l.calls.Load() < moment && !t.Failed() {
			time.Sleep(time.Millisecond)
		}
		l.reload()
		switch {
		case round%2 == 1:
			l.interrupt(&l.restarts, func() { l.in.run("restart") })
		case round < rounds/10+1:
			l.interrupt(&l.quits, l.quitAndStart)
		}
		working.Wait()
		used = append(used, l.usage())
	}
	if t.Failed() {
		t.FailNow()
	}
	l.verify()
	span := max(rounds/10, 2)
	early := least(used[rounds*3/10:][:span])
	late := least(used[rounds-span:])
	t.Logf("%d calls by %d clients in %.0f s, with %d quits, %d restarts and %d reloads; %d replies were lost or "+
		"cancelled",
		l.calls.Load(), len(l.clients), time.Since(began).Seconds(), l.quits, l.restarts, l.reloads, l.lost.Load())
	t.Logf("after 30%% of them: %v\nat the end: %v", early, late)
	if l.shadowed {
		late.residentBytes = 0
	}
	if grown := late.beyond(early); len(grown) > 0 {
		t.Errorf("it has grown in %v; by round: %q", grown, used)
	}
	if l.lost.Load() == 0 {
		t.Error("no restart met a call")
	}
	return late
}

func (l *load) interrupt(count *int, how func()) {
	l.serving.Lock()
	defer l.serving.Unlock()
	*count++
	l.outages.Add(1)
	how()
	l.outages.Add(1)
}

func (l *load) quitAndStart() {
	l.in.run("quit")
	l.server.wantExit(l.in.t, 0)
	l.start()
}

// configure writes a config that differs from the last, and denies one more path.
func (l *load) configure(denied string) {
	text, err := json.Marshal(args{
		"code_execution":  true,
		"deny_paths":      strings.Fields("private " + denied),
		"approval_wait":   fmt.Sprint(10+l.reloads%30, "s"),
		"secret_patterns": []string{fmt.Sprintf("corp%d-[0-9]{9}", l.reloads)},
	})
	must(l.in.t, err)
	l.in.configure(string(text))
}

// reload checks that an edit holds from the next call, and that a broken one changes nothing.
func (l *load) reload() {
	session, err := dial(l.in.t.Context(), l.status.MCPURL, bearer(l.secret), "")
	must(l.in.t, err)
	defer session.Close()
	watcher, probe := caller{l.in.t, session}, args{"path": "probe.txt"}
	l.configure("probe.txt")
	watcher.fails(fault.Denied, "read_file", probe)
	l.in.configure(`{"deny_paths": [`)
	watcher.fails(fault.Denied, "read_file", probe)
	l.reloads += 3
	l.configure("")
	watcher.ok("read_file", probe)
}

// verify compares the disk itself with the models.
func (l *load) verify() {
	l.in.wantFile(ledger, l.ledgerText())
	for _, c := range l.clients {
		c.verify()
	}
	if health := query[control.Status](l.in, "status").Health; health.Level != control.Healthy {
		l.in.t.Errorf("the health is %+v", health)
	}
	if said := l.server.said(); strings.Contains(said, "level=ERROR") {
		l.in.t.Error("it has logged an error")
	}
}
