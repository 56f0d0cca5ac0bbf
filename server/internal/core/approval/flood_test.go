package approval

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// put asks a question of a client's, stops waiting at once, and gives the code of a refusal.
func put(t *testing.T, desk *Desk, client string, number, bytes int) fault.Code {
	t.Helper()
	over := make(chan struct{})
	close(over)
	_, err := desk.Wait(t.Context(), over, Question{
		CallKey: fmt.Sprint(client, " ", number),
		View:    control.Approval{Client: client},
		Request: tool.Request{Args: make([]byte, bytes)},
	})
	if err == nil {
		return ""
	}
	return fault.CodeOf(err)
}

func TestQueueIsBoundedButEveryClientCanAsk(t *testing.T) {
	for bytes, want := range map[int]int{0: maxOpenInAll + 6, maxOpenBytes / 4: 4 + 9} {
		desk := NewDesk(func() {})
		for client := range 10 {
			for number := range maxOpenPerClient + 1 {
				if code := put(t, desk, fmt.Sprint(client), number, bytes); code == fault.Busy && number > 0 {
					break
				} else if code != "" {
					t.Fatalf("question %d of client %d: %s", number, client, code)
				}
			}
		}
		if got := len(desk.Open()); got != want {
			t.Errorf("%d questions of %d bytes are open, want %d", got, bytes, want)
		}
	}
}

func TestClientsTakeTurns(t *testing.T) {
	desk := NewDesk(func() {})
	for number, client := range strings.Fields("a a a a b b c") {
		put(t, desk, client, number, 0)
	}
	var order string
	for open := desk.Open(); len(open) > 0; open = desk.Open() {
		order += open[0].Client
		if err := desk.Answer(open[0].ID, control.Answer{Choice: control.Deny}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if order != "abcabaa" {
		t.Errorf("the user was asked in the order %s", order)
	}
}

func TestDismissedClientIsQuietForAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		desk := NewDesk(func() {})
		for number, client := range strings.Fields("loud loud other") {
			put(t, desk, client, number, 0)
		}
		if denied := desk.Dismiss(control.Dismissal{Client: "loud"}); denied != 2 || len(desk.Open()) != 1 {
			t.Fatalf("%d were denied, which leaves %v", denied, desk.Open())
		}
		time.Sleep(time.Minute - time.Second)
		if loud, other := put(t, desk, "loud", 3, 0), put(t, desk, "other", 4, 0); loud != fault.Denied || other != "" {
			t.Errorf("within the minute they got %q and %q", loud, other)
		}
		time.Sleep(time.Second)
		if code := put(t, desk, "loud", 5, 0); code != "" {
			t.Errorf("after the minute: %s", code)
		}
	})
}

func TestClientCannotKeepThePopupFlashing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		desk := NewDesk(func() {})
		flashes := func() (shown int) {
			for number := range 100 {
				if put(t, desk, "a", number, 0) == "" {
					shown++
				}
				desk.Withdraw(fmt.Sprint("a ", number))
			}
			return shown
		}
		first := flashes()
		time.Sleep(flashInterval)
		if later := flashes(); first != flashBurst || later != 1 {
			t.Errorf("it flashed %d times, and %d more after a pause", first, later)
		}
	})
}
