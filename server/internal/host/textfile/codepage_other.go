//go:build !windows

package textfile

func legacyName() string { return "windows-1252" }
