// Package testprogram lets a test binary stand in for the programs that commands
// run, so that one test serves every platform.
package testprogram

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"deskhand/server/internal/host/process/proc"
	"deskhand/server/testenv"
)

const argument = "--test-program"

// Program is the running test binary.
func Program() string { return must(os.Executable()) }

// Args makes Program act out steps, each a verb or verb=value:
//
//	say=TEXT hex=BYTES flood=MEBIBYTES env=NAME   print
//	cat, repl                                     copy or answer standard input
//	pid=FILE, append=FILE, remove=FILE            write the pid, add a line, delete
//	await=FILE, hang, nap=MILLISECONDS            wait
//	stubborn                                      ignore requests to end
//	fork … join, daemon … join                    leave the steps between to a child
//	exit=CODE
func Args(steps ...string) []string { return append([]string{argument}, steps...) }

// Enter never returns if this process was started as a testprogram. Call it in TestMain.
func Enter() {
	if len(os.Args) < 2 || os.Args[1] != argument {
		return
	}
	for steps := os.Args[2:]; len(steps) > 0; steps = steps[1:] {
		if verb, value, _ := strings.Cut(steps[0], "="); verb == "fork" || verb == "daemon" {
			join := slices.Index(steps, "join")
			spawn(steps[1:join], verb == "daemon")
			steps = steps[join:]
		} else {
			verbs[verb](value)
		}
	}
	os.Exit(0)
}

func spawn(steps []string, detached bool) {
	cmd := exec.Command(Program(), Args(steps...)...)
	if detached {
		must(proc.StartDetached(func() *exec.Cmd { return exec.Command(cmd.Path, cmd.Args[1:]...) }))
		return
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	must(0, cmd.Start())
}

var verbs = map[string]func(value string){
	"say": func(text string) { fmt.Println(text) },
	"hex": func(digits string) { must(os.Stdout.Write(must(hex.DecodeString(digits)))) },
	"env": func(name string) { fmt.Printf("%s=%s\n", name, os.Getenv(name)) },
	"flood": func(mebibytes string) {
		block := bytes.Repeat([]byte("x"), 1<<20)
		for range must(strconv.Atoi(mebibytes)) {
			must(os.Stdout.Write(block))
		}
	},
	"cat": func(string) { must(io.Copy(os.Stdout, os.Stdin)) },
	"repl": func(string) {
		// Wine 10 attaches the terminal, but gives no standard handles for it
		if _, err := os.Stdout.Stat(); err != nil {
			os.Stdin = must(os.OpenFile("CONIN$", os.O_RDWR, 0))
			os.Stdout = must(os.OpenFile("CONOUT$", os.O_RDWR, 0))
		}
		fmt.Print("ask> ")
		lines := bufio.NewScanner(os.Stdin)
		for lines.Scan() && lines.Text() != "bye" {
			fmt.Printf("%s!\nask> ", strings.ToUpper(lines.Text()))
		}
	},
	"pid": func(path string) { must(0, os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o600)) },
	"append": func(path string) {
		file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
		must(file.WriteString("ran\n"))
		must(0, file.Close())
	},
	"remove":   func(path string) { must(0, os.RemoveAll(path)) },
	"await":    func(path string) { poll(func() bool { _, err := os.Stat(path); return err == nil }) },
	"hang":     func(string) { time.Sleep(2 * testenv.Patience) },
	"nap":      func(millis string) { time.Sleep(time.Duration(must(strconv.Atoi(millis))) * time.Millisecond) },
	"stubborn": func(string) { signal.Ignore(syscall.SIGTERM) },
	"exit":     func(code string) { os.Exit(must(strconv.Atoi(code))) },
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func poll(done func() bool) bool {
	deadline := time.Now().Add(testenv.Patience)
	for !done() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(5 * time.Millisecond)
	}
	return true
}

// Await fails the test unless something comes true.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !poll(done) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// Named returns the process whose pid is in a file, if it is alive.
func Named(pidFile string) (proc.ID, bool) {
	text, _ := os.ReadFile(pidFile)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return proc.ID{}, false
	}
	return proc.Identify(pid)
}

// Find returns the live test program that writes its pid to a file.
func Find(t testing.TB, pidFile string) proc.ID {
	t.Helper()
	var id proc.ID
	Await(t, "a live process is named in "+pidFile, func() (alive bool) {
		id, alive = Named(pidFile)
		return alive
	})
	t.Cleanup(func() { _ = id.Kill() }) // only a failed test leaves it running
	return id
}
