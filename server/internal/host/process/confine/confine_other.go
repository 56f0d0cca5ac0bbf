//go:build !linux

package confine

import "errors"

func supported(Limits) error { return errors.New("confinement needs Linux") }

// Main is the helper's main function, which only Linux starts.
func Main() int { return 1 }
