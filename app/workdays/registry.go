package workdays

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed packages.txtar
var packageFiles []byte

// manifest is a package.json. The registry adds Dist.
type manifest struct {
	Name    string            `json:"name"`
	Version string            `json:"version"`
	Bin     map[string]string `json:"bin,omitempty"`
	Dist    struct {
		Tarball   string `json:"tarball"`
		Integrity string `json:"integrity"`
	} `json:"dist"`
}

// listing is what npm asks for by a package's name.
type listing struct {
	Name     string              `json:"name"`
	Tags     map[string]string   `json:"dist-tags"`
	Versions map[string]manifest `json:"versions"`
}

// serveRegistry starts an npm registry on the loopback.
func serveRegistry() (*httptest.Server, error) {
	routes := http.NewServeMux()
	registry := httptest.NewServer(routes)
	folders := map[string]*txtar.Archive{}
	for _, file := range txtar.Parse(packageFiles).Files {
		name, below, _ := strings.Cut(file.Name, "/")
		if folders[name] == nil {
			folders[name] = new(txtar.Archive)
		}
		folders[name].Files = append(folders[name].Files, txtar.File{Name: "package/" + below, Data: file.Data})
	}
	for _, folder := range folders {
		if err := publish(routes, registry.URL, folder); err != nil {
			registry.Close()
			return nil, err
		}
	}
	return registry, nil
}

func publish(routes *http.ServeMux, registry string, folder *txtar.Archive) error {
	files, err := txtar.FS(folder)
	if err != nil {
		return err
	}
	var release manifest
	described, readErr := fs.ReadFile(files, "package/package.json")
	tarball, packErr := pack(files)
	if err := errors.Join(readErr, packErr, json.Unmarshal(described, &release)); err != nil {
		return err
	}
	tarballPath := "/" + release.Name + "/-/" + release.Version + ".tgz"
	sum := sha512.Sum512(tarball)
	release.Dist.Tarball = registry + tarballPath
	release.Dist.Integrity = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	routes.HandleFunc("GET "+tarballPath, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(tarball) // npm says so if it is cut short
	})
	routes.HandleFunc("GET /"+release.Name, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(listing{
			Name:     release.Name,
			Tags:     map[string]string{"latest": release.Version},
			Versions: map[string]manifest{release.Version: release},
		})
	})
	return nil
}

func pack(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	err := errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
	return packed.Bytes(), err
}
