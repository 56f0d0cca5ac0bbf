//go:build !linux

package keyring

func checkSessionBus() error { return nil }
