// Package opstate says how far an operation got. Tools and the journal share
// it, so that a tool needs no journal.
package opstate

import "time"

// State is how far a step of an operation got. The journal stores these names.
type State string

// The states. A step found in Intent at a start was cut short.
const (
	Intent    State = "intent"
	Done      State = "done"
	NotDone   State = "not_done"
	Failed    State = "failed" // it was started, and its caller was told of an error
	Uncertain State = "uncertain"
)

// Interrupted is what is known of a step that a crash cut short.
type Interrupted struct {
	OperationID string
	Client      string
	Tool        string
	// Evidence is the line that its plan gave for this purpose.
	Evidence  string
	StartedAt time.Time
}
