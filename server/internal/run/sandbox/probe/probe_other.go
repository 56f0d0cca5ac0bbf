//go:build !linux

package probe

func try(Targets) []string { return []string{"it needs Linux"} }
