// Package proc starts processes, tells them apart and ends whole trees of them.
package proc

import "fmt"

// ID names one process for ever, even once its pid is used again.
type ID struct {
	PID   int    `json:"pid"`
	Start string `json:"start"` // when it started, in the system's own terms
}

// Identify returns the ID of the live process that has this pid.
func Identify(pid int) (ID, bool) {
	found, ok := inspect(pid)
	return ID{PID: pid, Start: found.start}, ok
}

// Alive reports whether the process still runs. A zombie does not.
func (id ID) Alive() bool {
	now, ok := Identify(id.PID)
	return ok && now == id
}

const idFormat = "process %d started %s"

func (id ID) String() string { return fmt.Sprintf(idFormat, id.PID, id.Start) }

// ParseID reads what String wrote.
func ParseID(text string) (id ID, ok bool) {
	_, err := fmt.Sscanf(text, idFormat, &id.PID, &id.Start)
	return id, err == nil
}
