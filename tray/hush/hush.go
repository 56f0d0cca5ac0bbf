// Package hush silences the standard logger while packages initialise. Under
// the C locale Fyne logs an error then, which every command would print. Go
// initialises this package first because its path sorts before Fyne's.
package hush

import (
	"io"
	"log"
	"os"
)

func init() { log.SetOutput(io.Discard) }

// End gives the logger its voice back.
func End() { log.SetOutput(os.Stderr) }
