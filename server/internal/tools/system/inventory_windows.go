package system

import (
	"context"
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func text(key registry.Key, name string) string {
	value, _, _ := key.GetStringValue(name)
	return strings.TrimSpace(value)
}

// The registry answers at once, where WMI takes a second or more.
func processorModel(context.Context) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`,
		registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	return text(key, "ProcessorNameString")
}

// installed reads what Settings shows under "Installed apps", but for Store apps.
func installed(context.Context) ([]software, error) {
	var all []software
	for _, root := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
		for _, view := range []uint32{registry.WOW64_64KEY, registry.WOW64_32KEY} {
			list, err := registry.OpenKey(root, `SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall`,
				registry.READ|view)
			if err != nil {
				continue
			}
			for _, name := range orZero(list.ReadSubKeyNames(-1)) {
				if program, ok := readProgram(list, name, view); ok {
					all = append(all, program)
				}
			}
			_ = list.Close()
		}
	}
	return all, nil
}

func readProgram(list registry.Key, name string, view uint32) (software, bool) {
	key, err := registry.OpenKey(list, name, registry.QUERY_VALUE|view)
	if err != nil {
		return software{}, false
	}
	defer key.Close()
	hidden, _, _ := key.GetIntegerValue("SystemComponent")
	program := software{
		Name:      text(key, "DisplayName"),
		Version:   text(key, "DisplayVersion"),
		Publisher: text(key, "Publisher"),
		Source:    "registry",
	}
	return program, program.Name != "" && hidden == 0
}

var serviceStates = map[uint32]string{
	windows.SERVICE_STOPPED:          "stopped",
	windows.SERVICE_RUNNING:          "running",
	windows.SERVICE_PAUSED:           "paused",
	windows.SERVICE_START_PENDING:    "starting",
	windows.SERVICE_CONTINUE_PENDING: "starting",
	windows.SERVICE_STOP_PENDING:     "stopping",
	windows.SERVICE_PAUSE_PENDING:    "stopping",
}

// services asks only for the right to list, since svc/mgr would need an administrator.
func services(context.Context) ([]service, error) {
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_ENUMERATE_SERVICE)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseServiceHandle(manager) }()
	var all []service
	var needed, count, resume uint32
	buffer := make([]byte, 256<<10)
	for {
		err := windows.EnumServicesStatusEx(manager, windows.SC_ENUM_PROCESS_INFO, windows.SERVICE_WIN32,
			windows.SERVICE_STATE_ALL, &buffer[0], uint32(len(buffer)), &needed, &count, &resume, nil)
		for _, s := range unsafe.Slice((*windows.ENUM_SERVICE_STATUS_PROCESS)(unsafe.Pointer(&buffer[0])), count) {
			all = append(all, service{
				Name:        windows.UTF16PtrToString(s.ServiceName),
				Description: windows.UTF16PtrToString(s.DisplayName),
				State:       serviceStates[s.ServiceStatusProcess.CurrentState],
				PID:         int(s.ServiceStatusProcess.ProcessId),
			})
		}
		if !errors.Is(err, windows.ERROR_MORE_DATA) || count == 0 {
			return all, err
		}
	}
}
