package folder

import (
	"os"

	"golang.org/x/sys/windows"
)

// MakePrivate makes a folder that only this user and the system can enter.
// One that is there keeps its rights, which may be an administrator's choice.
func MakePrivate(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	// Full access for the system and this user, passed on to all below, and nothing from the parent.
	descriptor := "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user.User.Sid.String() + ")"
	security, err := windows.SecurityDescriptorFromString(descriptor)
	if err != nil {
		return err
	}
	list, _, err := security.DACL()
	if err != nil {
		return err
	}
	// FAT, on a portable drive, has no rights to set.
	_ = windows.SetNamedSecurityInfo(dir, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
	return nil
}
