//go:build unix

package folder

import "os"

// MakePrivate makes a folder that only this user can enter.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	isPrivate := info.Mode().Perm()&0o077 == 0
	// A sticky folder, such as /tmp, is shared by all users, and must stay so.
	isShared := info.Mode()&os.ModeSticky != 0
	if isPrivate || isShared {
		return nil
	}
	return os.Chmod(dir, info.Mode().Perm()&0o700)
}
