// Deskhand lets AI clients work on this computer over MCP, and keeps its user
// in charge.
package main

import (
	"os"

	"deskhand/app"
)

func main() { os.Exit(app.Main()) }
