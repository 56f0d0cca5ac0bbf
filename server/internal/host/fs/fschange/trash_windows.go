package fschange

import (
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

var shFileOperation = windows.NewLazySystemDLL("shell32.dll").NewProc("SHFileOperationW")

// shFileOp is SHFILEOPSTRUCTW on 64-bit Windows.
type shFileOp struct {
	window   windows.HWND
	function uint32
	from, to *uint16
	flags    uint16
	aborted  int32
	mappings uintptr
	title    *uint16
}

const (
	foDelete          = 3
	fofSilent         = 0x4
	fofNoConfirmation = 0x10
	fofAllowUndo      = 0x40
	fofNoErrorUI      = 0x400
	// Without this, what is too large for the Recycle Bin is destroyed unasked.
	fofWantNukeWarning = 0x4000
)

func moveToTrash(path, _ string) error {
	drive, err := windows.UTF16PtrFromString(filepath.VolumeName(path) + `\`)
	if err != nil {
		return err
	}
	if windows.GetDriveType(drive) != windows.DRIVE_FIXED {
		return errors.New("its drive has no Recycle Bin")
	}
	list, err := windows.UTF16FromString(path)
	if err != nil {
		return err
	}
	list = append(list, 0)
	operation := shFileOp{
		function: foDelete,
		from:     &list[0],
		flags:    fofSilent | fofNoConfirmation | fofAllowUndo | fofNoErrorUI | fofWantNukeWarning,
	}
	if code, _, _ := shFileOperation.Call(uintptr(unsafe.Pointer(&operation))); code != 0 || operation.aborted != 0 {
		return fmt.Errorf("the Recycle Bin did not take it (code %#x)", code)
	}
	return nil
}
