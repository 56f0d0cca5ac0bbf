// Package mutelog silences the standard logger while packages initialise. Under
// the C locale Fyne logs an error then, which every command would print. Go
// initialises this package first because its path sorts before Fyne's.
package mutelog

import (
	"io"
	"log"
	"os"
)

func init() { log.SetOutput(io.Discard) }

// Unmute sends the log to standard error again.
func Unmute() { log.SetOutput(os.Stderr) }
