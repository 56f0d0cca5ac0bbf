//go:build unix && !headless

package autostart

const headless = false
