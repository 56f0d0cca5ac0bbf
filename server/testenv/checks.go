package testenv

import (
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for what should happen at once.
const Patience = 90 * time.Second

// Must ends the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Eventually waits until something holds.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	pause := 5 * time.Millisecond
	for !holds() {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting:", what)
		}
		time.Sleep(pause)
		pause = min(pause+time.Millisecond, 50*time.Millisecond)
	}
}

// WantIn fails the test for each part that text lacks.
func WantIn(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("want %q in:\n%.5000s", part, text)
		}
	}
}

// WantNotIn fails the test for each part that text has.
func WantNotIn(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			tb.Errorf("want no %q in:\n%.5000s", part, text)
		}
	}
}
