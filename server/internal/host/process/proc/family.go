package proc

import (
	"os"
	"time"

	"deskhand/server/backoff"
)

// Family is all the processes that stem from one command.
type Family struct {
	Worker ID // called Adopt and started the command; not itself a member
	Leader ID // the command's own process
}

// grace is how long a process has to clean up before it is killed.
const grace = 2 * time.Second

// End ends every member and waits until none is left. It gives up on those
// that it may not kill, such as what sudo started.
func (f Family) End() {
	for _, member := range f.members() {
		_ = member.Terminate() // it may have gone by itself
	}
	began := time.Now()
	poll(func() bool {
		members := f.members()
		if time.Since(began) > politeWait {
			for _, member := range members {
				_ = member.Kill()
			}
		}
		return len(members) == 0 || time.Since(began) > 3*grace
	})
}

// Kill ends the process at once, unless its pid has passed to another.
func (id ID) Kill() error { return id.signal(os.Kill) }

func (id ID) signal(signal os.Signal) error {
	// The handle comes first: it keeps naming the process that was checked.
	process, err := os.FindProcess(id.PID)
	if err != nil {
		return err
	}
	defer func() { _ = process.Release() }()
	if !id.Alive() {
		return os.ErrProcessDone
	}
	return process.Signal(signal)
}

// poll returns once done does, asking ever less often.
func poll(done func() bool) {
	pauses := backoff.Doubling{First: time.Millisecond, Longest: 250 * time.Millisecond}
	for tries := 0; !done(); tries++ {
		time.Sleep(pauses.Pause(tries))
	}
}
