//go:build unix && headless

package autostart

// A headless build is for machines with no desktop to read an autostart entry.
const headless = true
