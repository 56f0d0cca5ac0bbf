package e2e

import (
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/x/xpty"

	"deskhand/server/testenv"
)

// dialogue is a command at a terminal. What it prints there is what its process has said.
type dialogue struct {
	*process
	t        *testing.T
	keyboard io.Writer
	answered int
}

func (in *install) atTerminal(arguments ...string) *dialogue {
	in.t.Helper()
	terminal, err := xpty.NewUnixPty(200, 50)
	must(in.t, err)
	in.t.Cleanup(func() { _ = terminal.Close() })
	cmd := in.command(arguments...)
	cmd.Stdin, cmd.Stdout = terminal.Slave(), terminal.Slave()
	started := spawn(in.t, cmd)
	go io.Copy(started, terminal.Master()) //nolint:errcheck // it ends with the terminal
	return &dialogue{process: started, t: in.t, keyboard: terminal.Master()}
}

// awaitQuestion waits for the next one, which must hold some words.
func (d *dialogue) awaitQuestion(words string) {
	d.t.Helper()
	var asked []string
	eventually(d.t, "it asks about "+words, func() bool {
		asked = strings.Split(d.said(), "[y/N")
		return len(asked) > d.answered+1
	})
	before := asked[d.answered]
	testenv.WantIn(d.t, before[strings.LastIndex(before, "\n")+1:], words)
}

func (d *dialogue) answer(words, answer string) {
	d.t.Helper()
	d.awaitQuestion(words)
	d.answered++
	_, err := io.WriteString(d.keyboard, answer+"\n")
	must(d.t, err)
}

func TestRewindAsksAtATerminalAndDoesOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Write")
	agent.put("a.txt", "a\n")

	declined := in.atTerminal("task", "rewind", id)
	declined.answer("Go on?", "")
	declined.wantExit(t, 1)
	in.wantFile("a.txt", "a\n")

	overtaken := in.atTerminal("task", "rewind", id)
	overtaken.awaitQuestion("Go on?")
	agent.put("b.txt", "b\n")
	overtaken.answer("Go on?", "y")
	overtaken.wantExit(t, 1)
	testenv.WantIn(t, overtaken.said(), "changed since the rewind was shown")
	in.wantFile("a.txt", "a\n")

	in.atTerminal("task", "rewind", id, "-y", "--path", in.path("b.txt")).wantExit(t, 0)
	agreed := in.atTerminal("task", "rewind", id)
	agreed.answer("Go on?", "y")
	agreed.wantExit(t, 0)
	in.wantSnapshot(snapshot{}, "after the rewind")
}

func TestRewindOffersEachFileOfAJobAtATerminal(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answers []string
		stay    []string
	}{
		"by default": {[]string{"", "", ""}, []string{"built/1", "built/2", "made/3"}},
		"some":       {[]string{"y", "n", ""}, []string{"built/2", "made/3"}},
		"all":        {[]string{"all"}, nil},
		"none":       {[]string{"y", "y", "none"}, []string{"made/3"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInstall(t)
			in.write("disputed", "old\n")
			_, agent := in.serveTrusting(in.newSecret())
			id := agent.beginTask("Build")
			agent.put("made/sure", "sure\n")
			agent.put("disputed", "agent\n")
			agent.finishJob(args{"command": "mkdir built; touch built/1 built/2 made/3"})
			in.write("disputed", "user\n")
			before := in.snapshot()
			want := snapshot{"disputed": before["disputed"]}
			for _, name := range c.stay {
				folder, _, _ := strings.Cut(name, "/")
				want[name], want[folder] = before[name], folderEntry
			}

			rewind := in.atTerminal("task", "rewind", id)
			for i, answer := range c.answers {
				rewind.answer([]string{"built/1", "built/2", "made/3"}[i], answer)
			}
			rewind.answer("Go on?", "y")
			rewind.wantExit(t, 1)
			testenv.WantIn(t, rewind.said(), "could not take back "+in.path("disputed"))
			in.wantSnapshot(want, "after the rewind")
		})
	}
}

func TestTakingAJobsFileTooKeepsTheRestOfThePlan(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.write("folder/edited", "old\n")
	in.write("deleted/file", "old\n")
	in.makeRepository()
	before := in.snapshot()
	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("Build")
	agent.put("folder/edited", "new\n")
	agent.ok("move_file", args{"source": "folder", "destination": "moved"})
	agent.ok("delete_file", args{"path": "deleted", "recursive": true})
	agent.runGit("add", "--all")
	agent.ok("git_commit", args{"message": "Move"})
	agent.finishJob(args{"command": "touch built"})

	rewind := in.atTerminal("task", "rewind", id)
	rewind.answer("built", "y")
	rewind.answer("Go on?", "y")
	rewind.wantExit(t, 0)
	in.wantSnapshot(before, "after the rewind")
}

func TestAnAgentsTextCannotRedrawTheTerminalOfAReview(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	id := agent.beginTask("A title \x1b[2J")
	operation := agent.put("a.txt", "\x1b[2Jcleared\n")
	testenv.WantIn(t, in.wantExit(0, "task", "diff", id).stdout, "+\x1b[2Jcleared\n")
	for _, command := range [][]string{
		{"task", "diff", id}, {"task", "show", id}, {"task", "list"}, {"activity", "show", operation},
	} {
		shown := in.atTerminal(command...)
		shown.wantExit(t, 0)
		eventually(t, "the escape is spelled out", func() bool { return strings.Contains(shown.said(), `\u{001B}[2J`) })
		testenv.WantNotIn(t, shown.said(), "\x1b")
	}
}
