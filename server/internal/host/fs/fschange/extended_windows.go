package fschange

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// aclName is the name in Extended of an access list, in SDDL. Every other name
// is that of a stream, such as ":Zone.Identifier:$DATA".
const aclName = "acl"

const (
	mainStream     = "::$DATA"
	maxStreamBytes = 1 << 20
)

// readExtended returns the streams of a file or folder, and its access list
// unless all of that is inherited.
func readExtended(file *os.File) (Extended, error) {
	var extended Extended
	add := func(name string, value []byte) {
		if extended == nil {
			extended = Extended{}
		}
		extended[name] = value
	}
	if list := ownAccessList(file); list != "" {
		add(aclName, []byte(list))
	}
	var failures error
	for name, size := range streams(file) {
		if size > maxStreamBytes {
			continue
		}
		value, err := os.ReadFile(file.Name() + name)
		failures = errors.Join(failures, err)
		if err == nil {
			add(name, value)
		}
	}
	return extended, failures
}

func ownAccessList(file *os.File) string {
	handle := windows.Handle(file.Fd())
	security, err := windows.GetSecurityInfo(handle, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return "" // FAT and some shares keep none
	}
	list, _, err := security.DACL()
	if err != nil || list == nil {
		return ""
	}
	if flags, _, _ := security.Control(); flags&windows.SE_DACL_PROTECTED != 0 {
		return security.String()
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		err := windows.GetAce(list, i, &entry)
		if err == nil && entry.Header.AceFlags&windows.INHERITED_ACE == 0 {
			return security.String()
		}
	}
	return ""
}

// streams returns the size of each stream but the main one, by its name.
func streams(file *os.File) map[string]int64 {
	// The offsets of fields in FILE_STREAM_INFO. Its first field is the offset of the next record.
	const nameLengthAt, sizeAt, nameAt = 4, 8, 24
	list := make([]byte, 16<<10)
	handle := windows.Handle(file.Fd())
	err := windows.GetFileInformationByHandleEx(handle, windows.FileStreamInfo, &list[0], uint32(len(list)))
	if err != nil && !errors.Is(err, windows.ERROR_MORE_DATA) {
		return nil
	}
	found := map[string]int64{}
	for {
		units := make([]uint16, binary.LittleEndian.Uint32(list[nameLengthAt:])/2)
		if _, err := binary.Decode(list[nameAt:], binary.LittleEndian, units); err != nil {
			return found
		}
		if name := string(utf16.Decode(units)); name != "" && !strings.EqualFold(name, mainStream) {
			found[name] = int64(binary.LittleEndian.Uint64(list[sizeAt:]))
		}
		next := int(binary.LittleEndian.Uint32(list))
		if next == 0 || next+nameAt > len(list) {
			return found
		}
		list = list[next:]
	}
}

// restoreExtended sets what the system lets this user set.
func restoreExtended(entry string, extended Extended) {
	for name, value := range extended {
		if strings.HasPrefix(name, ":") {
			_ = os.WriteFile(entry+name, value, 0o666)
		}
	}
}

// restoreAccessList comes last, since the list may forbid any further change.
func restoreAccessList(entry string, extended Extended) {
	if text, ok := extended[aclName]; ok {
		if security, err := windows.SecurityDescriptorFromString(string(text)); err == nil {
			_ = setSecurity(entry, security, windows.DACL_SECURITY_INFORMATION) // FAT keeps none
		}
	}
}

func copySecurity(temp, old *os.File) error {
	parts := windows.SECURITY_INFORMATION(windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION)
	wanted, err := windows.GetSecurityInfo(windows.Handle(old.Fd()), windows.SE_FILE_OBJECT, parts)
	if err != nil {
		return nil //nolint:nilerr // FAT and some shares keep none
	}
	given, err := windows.GetSecurityInfo(windows.Handle(temp.Fd()), windows.SE_FILE_OBJECT, parts)
	if err != nil || given.String() == wanted.String() {
		return err
	}
	return setSecurity(temp.Name(), wanted, parts)
}

func setSecurity(path string, security *windows.SECURITY_DESCRIPTOR, parts windows.SECURITY_INFORMATION) error {
	owner, _, ownerErr := security.Owner()
	list, _, listErr := security.DACL()
	flags, _, flagsErr := security.Control()
	if err := errors.Join(ownerErr, listErr, flagsErr); err != nil {
		return err
	}
	if flags&windows.SE_DACL_PROTECTED != 0 {
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, parts, owner, nil, list, nil)
}
