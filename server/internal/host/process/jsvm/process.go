package jsvm

import (
	"bufio"
	"encoding/json"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// exitOutOfMemory ends a process that passed MaxMemory. It also says
// so on standard error, as Go's own allocator does.
const exitOutOfMemory = 3

// Serve is the whole of the process. It ends as soon as its input does,
// whatever the script is doing.
func Serve() int {
	runtime.GOMAXPROCS(2) // one for the script, and one to watch it
	debug.SetMemoryLimit(MaxMemory * 3 / 4)
	go watchMemory()
	lines := make(chan []byte)
	go func() {
		input := bufio.NewReader(os.Stdin)
		for {
			line, err := input.ReadBytes('\n')
			if err != nil {
				os.Exit(1)
			}
			lines <- line
		}
	}()
	var script Script
	if err := json.Unmarshal(<-lines, &script); err != nil {
		return 2
	}
	output := json.NewEncoder(os.Stdout)
	output.SetEscapeHTML(false)
	send := func(message Message) { _ = output.Encode(message) } // if nobody reads, the input has ended too
	end := run(script, send, func() []byte { return <-lines })
	send(Message{End: &end})
	return 0
}

// watchMemory counts what Go has mapped, so one huge allocation shows before it is filled.
func watchMemory() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > MaxMemory {
			_, _ = os.Stderr.WriteString("out of memory\n")
			os.Exit(exitOutOfMemory)
		}
	}
}
