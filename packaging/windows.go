package main

import (
	"bytes"
	"errors"
	"image"
	"os"
	"path/filepath"

	"github.com/tc-hib/winres"
	"github.com/tc-hib/winres/version"

	"deskhand/assets"
)

const signer = "packaging/windows/sign.sh"

// packWindows makes a zip and, but for the headless build, an installer.
func (f *flavour) packWindows() ([]string, error) {
	var pictures []image.Image
	for _, size := range []int{16, 20, 24, 32, 40, 48, 64, 256} {
		pictures = append(pictures, assets.Running.Image(size))
	}
	icon, iconErr := winres.NewIconFromImages(pictures)
	programs, err := filepath.Glob(filepath.Join(f.filesDir(), "*.exe"))
	if err := errors.Join(iconErr, err); err != nil {
		return nil, err
	}
	for _, program := range programs {
		if err := f.addResources(program, icon); err != nil {
			return nil, err
		}
		if _, err := run(signer, program); err != nil {
			return nil, err
		}
	}
	made, err := f.archive(".zip", f.filesDir())
	if err != nil || f.headless {
		return made, err
	}
	var ico bytes.Buffer
	iconPath := filepath.Join(f.stage, "deskhand.ico")
	installer := f.baseName() + "-setup.exe"
	if err := errors.Join(icon.SaveICO(&ico), write(iconPath, ico.Bytes())); err != nil {
		return nil, err
	}
	out := filepath.Join(f.out, installer)
	_, err = run("makensis", "-V2", "-WX", "-DVERSION="+f.version, "-DFILES="+f.filesDir(), "-DICON="+iconPath,
		"-DOUT="+out, "packaging/windows/installer.nsi")
	if err != nil {
		return nil, err
	}
	_, err = run(signer, out)
	return append(made, installer), err
}

// addResources gives a program its icon, version and manifest.
func (f *flavour) addResources(program string, icon *winres.Icon) error {
	var info version.Info
	info.SetFileVersion(f.version)
	info.SetProductVersion(f.version)
	var resources winres.ResourceSet
	linked, err := os.ReadFile(program)
	err = errors.Join(err,
		info.Set(version.LangNeutral, version.ProductName, "Deskhand"),
		info.Set(version.LangNeutral, version.FileDescription, "Deskhand"),
		info.Set(version.LangNeutral, version.OriginalFilename, filepath.Base(program)),
		info.Set(version.LangNeutral, version.LegalCopyright, "Apache-2.0"),
		resources.SetIcon(winres.Name("GLFW_ICON"), icon), // by this name its windows get it too
	)
	if err != nil {
		return err
	}
	resources.SetVersionInfo(info)
	resources.SetManifest(winres.AppManifest{
		Compatibility:  winres.Win10AndAbove,
		ExecutionLevel: winres.AsInvoker,
		DPIAwareness:   winres.DPIPerMonitorV2,
		LongPathAware:  true,
	})
	var stamped bytes.Buffer
	if err := resources.WriteToEXE(&stamped, bytes.NewReader(linked)); err != nil {
		return err
	}
	return write(program, stamped.Bytes())
}
