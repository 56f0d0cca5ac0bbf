package worker

import "io"

const scriptArgument = "--deskhand-script"

// Script starts a helper that speaks the protocol of package jsvm. It starts nothing
// itself, and ends when its Input closes.
func Script(stderr io.Writer) (*Helper, error) { return spawn(scriptArgument, stderr) }
