//go:build unix

package folder

import "os"

// MakePrivate makes a folder that only this user can enter.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	// A sticky folder, such as /tmp, is everyone's, and not ours to close.
	if err != nil || info.Mode().Perm()&0o077 == 0 || info.Mode()&os.ModeSticky != 0 {
		return err
	}
	return os.Chmod(dir, info.Mode().Perm()&0o700)
}
