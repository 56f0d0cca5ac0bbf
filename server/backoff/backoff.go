// Package backoff spaces out the tries of something that keeps failing, or is not ready yet.
package backoff

import "time"

// Doubling is a pause that doubles with each try, from First up to Longest.
type Doubling struct{ First, Longest time.Duration }

// Pause is the wait after a failure that follows so many earlier ones.
func (d Doubling) Pause(earlier int) time.Duration {
	pause := d.First
	for ; earlier > 0 && pause < d.Longest; earlier-- {
		pause *= 2
	}
	return min(pause, d.Longest)
}
