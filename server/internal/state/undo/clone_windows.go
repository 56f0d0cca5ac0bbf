package undo

import (
	"errors"
	"os"
)

// clone is of no use on Windows: the state folder lies on NTFS, which has no clones.
func clone(*os.File, string) error { return errors.ErrUnsupported }
