package awake

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32           = windows.NewLazySystemDLL("kernel32.dll")
	powerCreateRequest = kernel32.NewProc("PowerCreateRequest")
	powerSetRequest    = kernel32.NewProc("PowerSetRequest")
)

const (
	simpleString = 1 // POWER_REQUEST_CONTEXT_SIMPLE_STRING

	systemRequired = 1
	// executionRequired keeps the process running under Modern Standby.
	executionRequired = 3
)

// reasonContext is REASON_CONTEXT.
type reasonContext struct {
	version, flags uint32
	reason         *uint16
	_              [2]uintptr // the rest of the union
}

// request makes a power request, which `powercfg /requests` lists until its handle is closed.
func request(why string) (cancelRequest func()) {
	reason, err := windows.UTF16PtrFromString(why)
	if err != nil {
		return nil
	}
	context := &reasonContext{flags: simpleString, reason: reason}
	handle, _, _ := powerCreateRequest.Call(uintptr(unsafe.Pointer(context)))
	if windows.Handle(handle) == windows.InvalidHandle {
		return nil
	}
	cancelRequest = func() { _ = windows.CloseHandle(windows.Handle(handle)) }
	if set, _, _ := powerSetRequest.Call(handle, systemRequired); set == 0 {
		cancelRequest()
		return nil
	}
	_, _, _ = powerSetRequest.Call(handle, executionRequired) // without Modern Standby the first request is enough
	return cancelRequest
}
