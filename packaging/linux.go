package main

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// packLinux makes a tarball to unpack into any prefix, and a .deb.
func (f *flavour) packLinux(program string) ([]string, error) {
	root := filepath.Join(f.stage, "deb")
	usr := filepath.Join(root, "usr")
	if _, err := run("packaging/linux/install.sh", program, "/usr", root); err != nil {
		return nil, err
	}
	docs := filepath.Join(usr, "share/doc/deskhand")
	err := errors.Join(
		os.Remove(filepath.Join(f.filesDir(), "deskhand")),
		os.CopyFS(docs, os.DirFS(f.filesDir())),
		os.Rename(filepath.Join(docs, "LICENSE.txt"), filepath.Join(docs, "copyright")),
	)
	if err != nil {
		return nil, err
	}
	// The tarball may be unpacked anywhere, so its menu entry finds the program on PATH.
	entry, err := os.ReadFile("packaging/linux/deskhand.desktop")
	err = errors.Join(err,
		os.RemoveAll(f.filesDir()),
		os.CopyFS(f.filesDir(), os.DirFS(usr)),
		write(filepath.Join(f.filesDir(), "share/applications/deskhand.desktop"), entry),
		// where Debian's zsh looks
		os.Rename(filepath.Join(usr, "share/zsh/site-functions"), filepath.Join(usr, "share/zsh/vendor-completions")),
	)
	if err != nil {
		return nil, err
	}
	made, err := f.archive(".tar.gz", f.filesDir())
	if err != nil {
		return nil, err
	}
	control, err := f.debianControl(program, usr)
	err = errors.Join(err,
		os.CopyFS(filepath.Join(root, "DEBIAN"), os.DirFS("packaging/linux/debian")),
		write(filepath.Join(root, "DEBIAN/control"), control),
		f.normalize(root),
	)
	if err != nil {
		return nil, err
	}
	deb := fmt.Sprintf("deskhand_%s_%s.deb", f.version, f.arch)
	_, err = run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, filepath.Join(f.out, deb))
	return append(made, deb), err
}

// packHeadlessLinux adds the script for AppArmor, which Ubuntu's servers need too.
func (f *flavour) packHeadlessLinux() ([]string, error) {
	script, err := os.ReadFile("packaging/linux/apparmor.sh")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(f.filesDir(), "apparmor.sh"), script, 0o755); err != nil {
		return nil, err
	}
	return f.archive(".tar.gz", f.filesDir())
}

func (f *flavour) debianControl(program, usr string) ([]byte, error) {
	var size int64
	sizeErr := walk(usr, func(_, _ string, info fs.FileInfo) error {
		if !info.IsDir() {
			size += info.Size()
		}
		return nil
	})
	glibc, glibcErr := newestGlibc(program)
	return fmt.Appendf(nil, `Package: deskhand
Version: %s
Architecture: %s
Maintainer: The Deskhand developers <deskhand@packages.invalid>
Installed-Size: %d
Depends: libc6 (>= 2.%d), libgl1, libx11-6, libxcursor1, libxi6, libxinerama1, libxrandr2, libxxf86vm1
Recommends: git, ripgrep, xdg-utils
Section: devel
Priority: optional
Description: lets AI clients work on this computer, with you in charge
 Deskhand is a tray app that serves tools for files, commands, code and the
 desktop over MCP. It asks before anything risky, can undo file changes, and
 keeps a record of every call.
`, f.version, f.arch, size/1024+1, glibc), errors.Join(sizeErr, glibcErr)
}

// newestGlibc is the N of the newest glibc 2.N that a program needs.
func newestGlibc(program string) (newest int, _ error) {
	file, err := elf.Open(program)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	symbols, err := file.ImportedSymbols()
	for _, symbol := range symbols {
		var minor int
		if _, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor); err == nil {
			newest = max(newest, minor)
		}
	}
	return newest, err
}
