package awake

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"deskhand/server/testenv"
)

// inhibitor is a lock that the stand-in for logind has handed out.
type inhibitor struct {
	asked        string
	ours, theirs *os.File
}

type logind chan inhibitor

func (l logind) Inhibit(what, who, why, mode string) (dbus.UnixFD, *dbus.Error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return 0, dbus.MakeFailedError(err)
	}
	lock := dbus.UnixFD(theirs.Fd())
	l <- inhibitor{strings.Join([]string{what, who, why, mode}, "|"), ours, theirs}
	return lock, nil
}

// released reports whether every copy of the descriptor is closed within a time.
func (i inhibitor) released(within time.Duration) bool {
	_ = i.theirs.Close()
	_ = i.ours.SetReadDeadline(time.Now().Add(within))
	_, err := i.ours.Read(make([]byte, 1))
	return errors.Is(err, io.EOF)
}

func privateBus(t *testing.T) *dbus.Conn {
	daemon := exec.CommandContext(t.Context(), testenv.Need(t, "dbus-daemon"),
		"--session", "--nofork", "--print-address", "--address=unix:path="+filepath.Join(t.TempDir(), "bus"))
	output, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", strings.TrimSpace(address))
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	return bus
}

func TestHoldsShareOneInhibitor(t *testing.T) {
	bus := privateBus(t)
	taken := make(logind, 4)
	Hold("nobody listens yet")()
	if err := bus.Export(taken, "/org/freedesktop/login1", "org.freedesktop.login1.Manager"); err != nil {
		t.Fatal(err)
	}
	if _, err := bus.RequestName("org.freedesktop.login1", 0); err != nil {
		t.Fatal(err)
	}

	first := Hold("one")
	second := Hold("two")
	if len(taken) != 1 {
		t.Fatalf("two holds took %d inhibitors", len(taken))
	}
	lock := <-taken
	if lock.asked != "idle:sleep|Deskhand|one|block" {
		t.Errorf("it asked for %s", lock.asked)
	}
	first()
	first()
	if lock.released(50 * time.Millisecond) {
		t.Error("the inhibitor went while a hold was left")
	}
	second()
	if !lock.released(time.Minute) {
		t.Error("the inhibitor outlived the holds")
	}
	Hold("three")()
	if len(taken) != 1 {
		t.Error("a later hold took no inhibitor")
	}
}

func TestWithoutABusNothingHappens(t *testing.T) {
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
	Hold("a test")()
	if held.count != 0 {
		t.Errorf("%d holds are left", held.count)
	}
}
