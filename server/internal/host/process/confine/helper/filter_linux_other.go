//go:build linux && !amd64 && !arm64

package helper

const architecture = 0

func olderWrites() filter { return nil }
