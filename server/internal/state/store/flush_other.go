//go:build !linux

package store

import "os"

func flushData(file *os.File) error { return file.Sync() }
