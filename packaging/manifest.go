package main

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// artifact is a package, as RELEASE-MANIFEST.json lists it.
type artifact struct {
	Name      string `json:"name"`
	OS        string `json:"os"`
	Arch      string `json:"arch"`
	Headless  bool   `json:"headless"`
	Signed    bool   `json:"signed"`
	Go        string `json:"go"`
	SizeBytes int64  `json:"size_bytes"`
	SHA256    string `json:"sha256"`
}

func (f *flavour) describeArtifacts(names []string) ([]artifact, error) {
	var artifacts []artifact
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(f.out, name))
		if err != nil {
			return nil, err
		}
		artifacts = append(artifacts, artifact{
			Name:      name,
			OS:        f.os,
			Arch:      f.arch,
			Headless:  f.headless,
			Signed:    f.os == "windows" && os.Getenv("DESKHAND_SIGN_CERT") != "",
			Go:        f.info.GoVersion,
			SizeBytes: int64(len(content)),
			SHA256:    digest(content),
		})
	}
	return artifacts, nil
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (r release) writeManifest(ofFlavours [][]artifact) error {
	const manifestName = "RELEASE-MANIFEST.json"
	artifacts := slices.Concat(ofFlavours...)
	slices.SortFunc(artifacts, func(a, b artifact) int { return strings.Compare(a.Name, b.Name) })
	content := struct {
		Version   string     `json:"version"`
		Commit    string     `json:"commit"`
		Modified  bool       `json:"modified"`
		Time      time.Time  `json:"time"`
		Artifacts []artifact `json:"artifacts"`
	}{r.version, r.commit, r.modified, r.time, artifacts}
	manifest, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	manifest = append(manifest, '\n')
	var sums []byte
	for _, a := range append(artifacts, artifact{Name: manifestName, SHA256: digest(manifest)}) {
		sums = fmt.Appendf(sums, "%s  %s\n", a.SHA256, a.Name)
		fmt.Println(filepath.Join(r.out, a.Name))
	}
	return errors.Join(
		write(filepath.Join(r.out, manifestName), manifest),
		write(filepath.Join(r.out, "SHA256SUMS.txt"), sums),
	)
}
