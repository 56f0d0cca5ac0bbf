package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"deskhand/server/internal/host/process/proc"
)

const tetherArgument = "--deskhand-tether"

// Tether runs a command that Deskhand talks to, under a helper whose
// Input and Output are the command's. When Input closes, as it does however
// Deskhand goes, the helper ends all of the command's processes. Until then
// they are proc.Owned, and so refused by the operator's API.
func Tether(command proc.Command, stderr io.Writer) (*Helper, error) {
	helper, err := spawn(tetherArgument, stderr)
	if err != nil {
		return nil, err
	}
	proc.OwnFamily(helper.ID)
	if err := json.NewEncoder(helper.Input).Encode(command); err != nil {
		_ = helper.Input.Close()
		_ = helper.Output.Close()
		return nil, err
	}
	return helper, nil
}

func tether() int {
	stop := make(chan os.Signal, 2)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	input := bufio.NewReader(os.Stdin)
	tree, feed, err := startTethered(input)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	go func() {
		tree.Wait()
		stop <- nil
	}()
	go func() {
		// Reading never waits for a command that has stopped listening, or the end of input would go unseen.
		var feeding sequence
		buffer := make([]byte, 64<<10)
		for {
			n, err := input.Read(buffer)
			if err != nil {
				break
			}
			data := bytes.Clone(buffer[:n])
			feeding.add(func() { _, _ = feed.Write(data) })
		}
		stop <- nil
	}()
	<-stop
	tree.End()
	return 0
}

func startTethered(input *bufio.Reader) (tree *proc.Tree, feed *os.File, err error) {
	var command proc.Command
	line, _ := input.ReadBytes('\n') // half a line does not decode
	if err := json.Unmarshal(line, &command); err != nil {
		return nil, nil, err
	}
	if err := proc.Adopt(); err != nil {
		return nil, nil, err
	}
	source, feed, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	tree, err = proc.StartFed(command, source)
	return tree, feed, err
}
