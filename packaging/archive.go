package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// archive packs a folder, by its name, as ".zip" or ".tar.gz".
func (f *flavour) archive(extension, dir string) ([]string, error) {
	if err := f.normalize(dir); err != nil {
		return nil, err
	}
	name := f.baseName() + extension
	file, err := os.Create(filepath.Join(f.out, name))
	if err != nil {
		return nil, err
	}
	pack := packTar
	if extension == ".zip" {
		pack = packZip
	}
	return []string{name}, errors.Join(pack(file, dir), file.Close())
}

// normalize gives everything in dir the release's time, and modes that do not depend on the
// umask.
func (f *flavour) normalize(dir string) error {
	return walk(dir, func(path, _ string, info fs.FileInfo) error {
		mode := fs.FileMode(0o644)
		if info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		return errors.Join(os.Chmod(path, mode), os.Chtimes(path, f.time, f.time))
	})
}

// walk visits dir and all below it, in order. It gives each a name for an archive, which starts
// with dir's own name.
func walk(dir string, visit func(path, name string, info fs.FileInfo) error) error {
	return filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		name := filepath.ToSlash(path[len(filepath.Dir(dir))+1:])
		if info.IsDir() {
			name += "/"
		}
		return visit(path, name, info)
	})
}

func packTar(out io.Writer, dir string) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	err := walk(dir, func(path, name string, info fs.FileInfo) error {
		header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
		if info.IsDir() {
			return archive.WriteHeader(header)
		}
		header.Size = info.Size()
		return errors.Join(archive.WriteHeader(header), copyFile(archive, path))
	})
	return errors.Join(err, archive.Close(), compressed.Close())
}

func packZip(out io.Writer, dir string) error {
	archive := zip.NewWriter(out)
	err := walk(dir, func(path, name string, info fs.FileInfo) error {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime().UTC()}
		header.SetMode(info.Mode())
		entry, err := archive.CreateHeader(header)
		if err != nil || info.IsDir() {
			return err
		}
		return copyFile(entry, path)
	})
	return errors.Join(err, archive.Close())
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
