package git

import "os"

func interrupt(process *os.Process) error { return process.Kill() }
