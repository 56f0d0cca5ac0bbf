package records

import (
	"slices"
	"time"
)

// Facts are what ownership and retention need to know of a record.
type Facts struct {
	ID, Client string
	// Over says that it is finished, and so may be dropped. EndedAt is since when.
	Over    bool
	EndedAt time.Time
	// Bytes is about what it takes in the database.
	Bytes int
}

// Record is something that a client has started.
type Record interface{ Facts() Facts }

// Everyone is the owner that sees every client's records: the user.
const Everyone = ""

// Sees reports whether an owner may see a client's records.
func Sees(owner, client string) bool { return owner == Everyone || owner == client }

// Of returns the records that an owner may see.
func Of[T Record](owner string, all []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(record T) bool { return !Sees(owner, record.Facts().Client) })
}

// Find returns the record with an id, if the owner may see it.
func Find[T Record](owner, id string, all []T) (found T, ok bool) {
	for _, record := range all {
		if facts := record.Facts(); facts.ID == id && Sees(owner, facts.Client) {
			return record, true
		}
	}
	return found, false
}

// Limits say how much is kept. Bytes is no limit if it is 0.
type Limits struct {
	Age          time.Duration
	Count, Bytes int
}

// Expired names the records that are over and past the limits. Those that are
// not over count towards the limits, but are never named.
func Expired[T Record](limits Limits, oldestFirst []T) (ids []string) {
	var count, bytes int
	for _, record := range slices.Backward(oldestFirst) {
		facts := record.Facts()
		count++
		bytes += facts.Bytes
		tooMuch := count > limits.Count || limits.Bytes > 0 && bytes > limits.Bytes
		if facts.Over && (tooMuch || time.Since(facts.EndedAt) > limits.Age) {
			ids = append(ids, facts.ID)
		}
	}
	return ids
}
