//go:build !linux

package confine

import "errors"

func supported(Limits) error { return errors.New("confinement needs Linux") }
