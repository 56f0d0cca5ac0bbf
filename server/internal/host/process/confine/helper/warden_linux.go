package helper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ward runs the program, and returns when none of its processes is left.
func (p Plan) ward() error {
	// The warden keeps its privileges, so no process inside may look into it or inherit from it.
	undumpableErr := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	closingErr := unix.CloseRange(ownerFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
	if err := cmp.Or(undumpableErr, closingErr); err != nil {
		return err
	}
	owner := os.NewFile(ownerFD, "the owner of the namespaces")
	orders := json.NewDecoder(owner)
	var err error
	if p.Door != "" {
		err = orders.Decode(&p.View)
	} else if !p.SharesNetwork {
		err = offerPorts(p.Ports)
	}
	if err != nil {
		return fmt.Errorf("set up: %w", err)
	}
	if err := capProcesses(); err != nil {
		return fmt.Errorf("cap the processes: %w", err)
	}
	root, err := p.buildRoot()
	if err != nil {
		return fmt.Errorf("build the root: %w", err)
	}
	pid, err := p.launch()
	if err != nil {
		return err
	}
	if p.Program == "" {
		report(ending{IsLast: true})
		return nil
	}
	go obey(orders, root)
	reap(pid)
	return nil
}

// obey adds the places that the owner sends. Without an owner nothing would, so then all must end.
func obey(orders *json.Decoder, root *root) {
	for {
		var places []Place
		if orders.Decode(&places) != nil {
			fmt.Fprintln(os.Stderr, "confinement: the sandbox has ended the command")
			os.Exit(exitCannotRun)
		}
		if err := root.add(places); err != nil {
			fmt.Fprintln(os.Stderr, "confinement: the command is ended, since a file could not be hidden:", err)
			os.Exit(exitCannotRun)
		}
	}
}

// launch starts the program from a thread that has given up its rights, and which ends right afterwards.
func (p Plan) launch() (pid int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if err = p.restrictThread(); err == nil && p.Program != "" {
			pid, err = p.forkProgram()
		}
	}()
	<-done
	return pid, err
}

func (p Plan) forkProgram() (int, error) {
	if _, err := os.Stat(p.Dir); err != nil && p.Door == "" {
		p.Dir = "/tmp"
	}
	files := []uintptr{0, 1, 2}
	// Through a descriptor from outside, root could change the mode of the real /dev/null.
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	nullInfo, _ := null.Stat()
	for i, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, nullInfo) {
			files[i] = null.Fd()
		}
	}
	// In a group of its own, it cannot signal the helpers.
	group := &syscall.SysProcAttr{Setpgid: true, Foreground: p.Terminal}
	pid, err := syscall.ForkExec(p.Program, os.Args[2:],
		&syscall.ProcAttr{Dir: p.Dir, Env: programEnv(), Files: files, Sys: group})
	if err != nil {
		return 0, fmt.Errorf("run %s in %s: %w", p.Program, p.Dir, err)
	}
	return pid, nil
}

// starterGone closes when nobody is left to hear the report.
func starterGone() <-chan struct{} {
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		for status := []unix.PollFd{{Fd: statusFD}}; status[0].Revents == 0; {
			_, _ = unix.Poll(status, -1) // a signal only wakes it
		}
	}()
	return gone
}

// reap collects every process that ends, and reports the program's own.
func reap(program int) {
	endings := make(chan ending, 1)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if errors.Is(err, unix.ECHILD) {
				return
			}
			if pid == program {
				endings <- ending{Status: status, IsLast: isChildless()}
				program = 0 // a later process may get the same number
			}
		}
	}()
	select {
	case end := <-endings:
		report(end)
		<-gone
	case <-starterGone():
	}
}

// isChildless gives processes that are just ending a moment.
func isChildless() bool {
	for pauses := 20; ; {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return true
		case pid == 0 && pauses == 0:
			return false
		case pid == 0:
			pauses--
			time.Sleep(time.Millisecond)
		}
	}
}

func report(end ending) {
	_ = json.NewEncoder(os.NewFile(statusFD, "status")).Encode(end) // the starter may have been killed
}
