package apps

import (
	"context"
	"debug/pe"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/go-ole/go-ole"
	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"deskhand/desktop/internal/com"
	"deskhand/server/fault"
)

// installed lists the Start menu's shortcuts, and the program that Windows
// itself has or has registered under a name. Those names are not translated.
func installed(name string) []entry {
	entries := registered(strings.TrimSuffix(name, ".exe"))
	for _, known := range []*windows.KNOWNFOLDERID{windows.FOLDERID_Programs, windows.FOLDERID_CommonPrograms} {
		folder, err := windows.KnownFolderPath(known, 0)
		if err != nil {
			continue
		}
		// what cannot be read is not offered
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			if title, ok := strings.CutSuffix(filepath.Base(path), ".lnk"); ok {
				entries = append(entries, entry{
					names: []string{title},
					load:  func() (App, error) { return readShortcut(title, path) },
				})
			}
			return nil
		})
	}
	return entries
}

func registered(name string) []entry {
	if strings.ContainsAny(name, `\/:`) {
		return nil
	}
	var paths []string
	if system, err := windows.GetSystemDirectory(); err == nil {
		paths = append(paths, filepath.Join(system, name+".exe"), filepath.Join(filepath.Dir(system), name+".exe"))
	}
	for _, hive := range []registry.Key{registry.CURRENT_USER, registry.LOCAL_MACHINE} {
		key, err := registry.OpenKey(hive, `SOFTWARE\Microsoft\Windows\CurrentVersion\App Paths\`+name+".exe",
			registry.QUERY_VALUE)
		if err == nil {
			path, _, _ := key.GetStringValue("") // an empty one has no window
			path, _ = registry.ExpandString(strings.Trim(path, `"`))
			paths = append(paths, path)
			_ = key.Close() // it was only read
		}
	}
	for _, path := range paths {
		if hasWindows(path) {
			return []entry{
				{
					names: []string{name},
					load:  func() (App, error) { return App{Name: name, Command: []string{path}}, nil },
				},
			}
		}
	}
	return nil
}

// hasWindows tells an app from a console program, such as shutdown.exe.
func hasWindows(path string) bool {
	program, err := pe.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	switch header := program.OptionalHeader.(type) {
	case *pe.OptionalHeader64:
		return header.Subsystem == pe.IMAGE_SUBSYSTEM_WINDOWS_GUI
	case *pe.OptionalHeader32:
		return header.Subsystem == pe.IMAGE_SUBSYSTEM_WINDOWS_GUI
	}
	return false
}

var (
	classShellLink = ole.NewGUID("00021401-0000-0000-c000-000000000046")
	idShellLink    = ole.NewGUID("000214f9-0000-0000-c000-000000000046")
	idPersistFile  = ole.NewGUID("0000010b-0000-0000-c000-000000000046")
)

func readShortcut(name, path string) (App, error) {
	const load, getPath, getArguments = 5, 3, 10
	command, err := com.Run(context.Background(), func() ([]string, error) {
		var scope com.Scope
		defer scope.Release()
		link, err := scope.Create(classShellLink, idShellLink)
		if err != nil {
			return nil, err
		}
		file, err := scope.As(link, idPersistFile)
		if err != nil {
			return nil, err
		}
		var program, arguments [2048]uint16
		if err := errors.Join(
			file.Call(load, uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(path))), 0),
			link.Call(getPath, uintptr(unsafe.Pointer(&program)), uintptr(len(program)), 0, 0),
			link.Call(getArguments, uintptr(unsafe.Pointer(&arguments)), uintptr(len(arguments))),
		); err != nil {
			return nil, err
		}
		return windows.DecomposeCommandLine(`"` + windows.UTF16ToString(program[:]) + `" ` +
			windows.UTF16ToString(arguments[:]))
	})
	if err == nil {
		_, err = os.Stat(command[0])
	}
	if err != nil || !strings.EqualFold(filepath.Ext(command[0]), ".exe") {
		return App{}, fault.Errorf(fault.Unavailable, "the Start menu's %q does not lead to a program", name)
	}
	return App{Name: name, Command: command}, nil
}
